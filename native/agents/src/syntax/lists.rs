//! Adding and removing one item of a list in a JSON document.

use serde_json::{Map, Value, json};

use super::{Section, Syntax, by_hand, json};

/// Adds `item` at the end of the list `name` in `section`, making both if need be.
pub(crate) fn append(text: &str, section: &Section, name: &str, item: &Value) -> Result<String, String> {
    let mut expected = Syntax::Json.parse(text)?;
    list_in(&mut expected, section, name)?.push(item.clone());
    let edited = json::append(text, &section.keys(), name, item);
    edited
        .filter(|edited| Syntax::Json.parses_to(edited, &expected, section))
        .ok_or_else(|| by_hand("add to", name, section))
}

/// Takes out the item at `index`, and the list with it if that was its only one.
pub(crate) fn remove(text: &str, section: &Section, name: &str, index: usize) -> Result<String, String> {
    let mut expected = Syntax::Json.parse(text)?;
    let list = list_in(&mut expected, section, name)?;
    if list.len() == 1 {
        return Ok(Syntax::Json
            .remove(text, section, name)?
            .map_or_else(|| text.to_owned(), |(rest, _)| rest));
    }
    list.remove(index);
    let edited = json::remove_item(text, &section.keys(), name, index);
    edited
        .filter(|edited| Syntax::Json.parses_to(edited, &expected, section))
        .ok_or_else(|| by_hand("edit", name, section))
}

fn list_in<'a>(
    document: &'a mut Map<String, Value>,
    section: &Section,
    name: &str,
) -> Result<&'a mut Vec<Value>, String> {
    let members = section.make_in(document).ok_or_else(|| section.not_an_object_error())?;
    let list = members.entry(name).or_insert(json!([])).as_array_mut();
    list.ok_or_else(|| format!("`{section}.{name}` is not a list; fix it and try again"))
}
