//! JSON Schema as TypeScript types.
//!
//! An argument's type allows at least what its schema does, so that no correct call is rejected.
//! A result's type has only the fields that its schema names, so that a misspelt one is noticed.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use patchbay_upstream::tool::resolve_reference;
use serde_json::Value;

use super::{comment, key, literal, one_line, type_name};

const MAX_DEPTH: usize = 24;
/// Bounds the work on a schema whose references multiply.
const MAX_TYPES: usize = 4000;
/// A definition that leads to more than this is not shared between tools.
const MAX_SHARED_REFERENCES: usize = 32;
/// To the compiler, an object that leaves one of these out still has it, as a method.
const INHERITED: [&str; 4] = ["constructor", "hasOwnProperty", "toString", "valueOf"];
const MAX_REMARK_CHARS: usize = 200;
const ANY: &str = "any";
const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Side {
    Arguments,
    Result,
}

/// The named types of all the schemas written so far.
pub(super) struct Types {
    /// With comments and line breaks, for a file. Otherwise on one line, for a model.
    is_for_file: bool,
    /// Each name's definition, or `None` for a name that is only reserved.
    named: IndexMap<String, Option<String>>,
    /// The name of each definition, by all the text that it depends on.
    shared: HashMap<(Side, String), String>,
}

impl Types {
    pub fn new(is_for_file: bool) -> Self {
        Self {
            is_for_file,
            named: ["Promise", "Function", "Mcp", "Parameters", "ReturnType", "Awaited", "NonNullable"]
                .map(|name| (name.into(), None))
                .into(),
            shared: HashMap::new(),
        }
    }

    pub fn of(&mut self, root: &Value, side: Side, indent: usize) -> String {
        let mut writer =
            Writer { types: self, root, side, room: MAX_TYPES, names: HashMap::new(), waiting: Vec::new() };
        let text = writer.union(root, Nesting { depth: 0, indent }, &mut vec!["#"]).join(" | ");
        while let Some((pointer, name, schema)) = writer.waiting.pop() {
            writer.room = MAX_TYPES;
            let definition =
                writer.union(schema, Nesting { depth: 0, indent: 0 }, &mut vec![pointer]).join(" | ");
            let doc =
                if writer.types.is_for_file { comment(&schema["description"], 0) } else { String::new() };
            writer.types.named[&name] = Some(format!("{doc}type {name} = {definition};"));
        }
        text
    }

    /// A name like `wanted` that no other type has.
    pub fn reserve(&mut self, wanted: &str) -> String {
        let base = type_name(wanted);
        let is_free = |name: &String| !self.named.contains_key(name);
        let numbered = (2..10).chain(self.named.len()..).map(|number| format!("{base}{number}"));
        let name = [base.clone()].into_iter().chain(numbered).find(is_free).unwrap_or(base.clone());
        self.named.insert(name.clone(), None);
        name
    }

    pub fn definitions(self) -> impl Iterator<Item = String> {
        self.named.into_values().flatten()
    }
}

#[derive(Clone, Copy)]
struct Nesting {
    depth: usize,
    indent: usize,
}

impl Nesting {
    fn deeper(self, indent: usize) -> Self {
        Self { depth: self.depth + 1, indent: self.indent + indent }
    }
}

struct Writer<'a> {
    types: &'a mut Types,
    root: &'a Value,
    side: Side,
    room: usize,
    names: HashMap<&'a str, String>,
    /// References that have a name, and no definition yet.
    waiting: Vec<(&'a str, String, &'a Value)>,
}

impl<'a> Writer<'a> {
    /// The alternatives that a schema allows, which the caller joins with `|`.
    ///
    /// Each of `$ref`, `anyOf`, `oneOf`, `allOf` and the schema's own `type` gives one part, and a value must
    /// fit them all. So `{"$ref": A, "anyOf": [B, C]}` is `A & (B | C)`. A part that allows anything is left out.
    ///
    /// An alias may refer to itself only from within an object or array. Outside one, references
    /// are written out, and `unfolding` holds those on the way here. Within one it is empty.
    fn union(&mut self, schema: &'a Value, nesting: Nesting, unfolding: &mut Vec<&'a str>) -> Vec<String> {
        self.room = self.room.saturating_sub(1);
        match schema {
            _ if nesting.depth > MAX_DEPTH || self.room == 0 => return vec![ANY.into()],
            Value::Object(_) => {}
            Value::Null | Value::Bool(true) => return vec![ANY.into()],
            Value::Bool(false) => return vec!["never".into()],
            _ => return vec![UNKNOWN.into()],
        }
        let inner = nesting.deeper(0);
        let mut parts = Vec::new();
        parts.extend(schema["$ref"].as_str().map(|pointer| self.reference(pointer, inner, unfolding)));
        for branches in ["anyOf", "oneOf"].into_iter().filter_map(|keyword| list(&schema[keyword])) {
            parts.push(branches.iter().flat_map(|branch| self.union(branch, inner, unfolding)).collect());
        }
        parts.extend(
            list(&schema["allOf"]).into_iter().flatten().map(|part| self.union(part, inner, unfolding)),
        );
        let has_shape =
            ["properties", "items", "prefixItems", "const", "enum"].iter().any(|it| schema.get(it).is_some());
        let is_open = self.side == Side::Result && allows_others(schema);
        if has_shape || is_open || parts.iter().all(|part| is_everything(part)) {
            parts.push(self.own_type(schema, nesting));
        }
        let has_unreadable_part = parts.iter().flatten().any(|it| it == UNKNOWN);
        // `A | any` is just `any`, which is dropped below. A result may still have the fields of `A`.
        let hides_fields =
            parts.iter().any(|part| is_everything(part) && part.iter().any(|it| it != ANY && it != UNKNOWN));
        parts.retain(|part| !is_everything(part));
        if hides_fields && self.side == Side::Result && schema.get("properties").is_some() {
            parts.push(vec!["{ [key: string]: any }".into()]);
        }
        let mut alternatives = match parts.len() {
            0 => return vec![if has_unreadable_part { UNKNOWN } else { ANY }.into()],
            1 => parts.remove(0),
            _ => vec![parts.iter().map(|part| operand(part)).collect::<Vec<_>>().join(" & ")],
        };
        alternatives.extend((schema["nullable"] == true).then(|| "null".into()));
        alternatives.into_iter().collect::<IndexSet<_>>().into_iter().collect()
    }

    fn reference(&mut self, pointer: &'a str, nesting: Nesting, unfolding: &mut Vec<&'a str>) -> Vec<String> {
        let Some(target) = self.target(pointer).filter(|_| !unfolding.contains(&pointer)) else {
            return vec![UNKNOWN.into()];
        };
        let is_plain = ["enum", "const"].iter().any(|it| target.get(it).is_some());
        if unfolding.is_empty() && !is_plain {
            return vec![self.name_of(pointer, target)];
        }
        unfolding.push(pointer);
        let alternatives = self.union(target, nesting, unfolding);
        unfolding.pop();
        alternatives
    }

    fn target(&self, pointer: &str) -> Option<&'a Value> {
        resolve_reference(self.root, pointer)
    }

    fn name_of(&mut self, pointer: &'a str, target: &'a Value) -> String {
        if let Some(name) = self.names.get(pointer) {
            return name.clone();
        }
        let identity = self.text_behind(pointer).map(|text| (self.side, text));
        let name = identity.as_ref().and_then(|it| self.types.shared.get(it)).cloned().unwrap_or_else(|| {
            let name = self.types.reserve(pointer.rsplit('/').next().unwrap_or_default());
            self.types.shared.extend(identity.map(|it| (it, name.clone())));
            self.waiting.push((pointer, name.clone(), target));
            name
        });
        self.names.insert(pointer, name.clone());
        name
    }

    /// A definition's text, and that of every one that it leads to.
    fn text_behind(&self, pointer: &'a str) -> Option<String> {
        let mut pointers = IndexSet::from([pointer]);
        let mut text = String::new();
        for at in 0..MAX_SHARED_REFERENCES {
            let Some(&pointer) = pointers.get_index(at) else { return Some(text) };
            let mut within: Vec<_> = self.target(pointer).into_iter().collect();
            text += &format!("{pointer}={}", within.first().unwrap_or(&&Value::Null));
            while let Some(value) = within.pop() {
                pointers.extend(value["$ref"].as_str());
                within.extend(
                    value
                        .as_object()
                        .into_iter()
                        .flat_map(|it| it.values())
                        .chain(list(value).into_iter().flatten()),
                );
            }
        }
        None
    }

    fn own_type(&mut self, schema: &'a Value, nesting: Nesting) -> Vec<String> {
        if let Some(values) = schema.get("const").map(std::slice::from_ref).or(list(&schema["enum"])) {
            return values.iter().map(literal).collect();
        }
        let kinds = list(&schema["type"]).unwrap_or(std::slice::from_ref(&schema["type"]));
        let has = |keyword| schema.get(keyword).is_some();
        let of_kind = |kind: &Value| match kind.as_str() {
            Some(plain @ ("string" | "number" | "boolean" | "null")) => plain.into(),
            // An id of 64 bits comes to a script as a BigInt, and goes on as one.
            Some("integer") if self.side == Side::Arguments && self.types.is_for_file => {
                "(number | bigint)".into()
            }
            Some("integer") => "number".into(),
            Some("array") => self.array(schema, nesting),
            Some("object") => self.object(schema, nesting),
            None if kind.is_null()
                && (has("properties") || self.side == Side::Result && allows_others(schema)) =>
            {
                self.object(schema, nesting)
            }
            None if kind.is_null() && (has("items") || has("prefixItems")) => self.array(schema, nesting),
            None if kind.is_null() => ANY.into(),
            _ => UNKNOWN.into(),
        };
        kinds.iter().map(of_kind).collect()
    }

    fn member(&mut self, schema: &'a Value, nesting: Nesting) -> Vec<String> {
        self.union(schema, nesting, &mut Vec::new())
    }

    fn array(&mut self, schema: &'a Value, nesting: Nesting) -> String {
        // Lets a list that is declared `as const` be passed.
        let prefix = if self.side == Side::Arguments && self.types.is_for_file { "readonly " } else { "" };
        let (leading, rest) = match (list(&schema["prefixItems"]), list(&schema["items"])) {
            (Some(leading), _) => (leading, &schema["items"]),
            (None, Some(leading)) => (leading, &schema["additionalItems"]),
            (None, None) => {
                return format!("{prefix}{}[]", operand(&self.member(&schema["items"], nesting.deeper(0))));
            }
        };
        let count = |keyword| schema[keyword].as_u64().map(|count| count as usize);
        let mut items: Vec<_> =
            leading.iter().map(|item| operand(&self.member(item, nesting.deeper(0)))).collect();
        items.iter_mut().skip(count("minItems").unwrap_or(0)).for_each(|item| item.push('?'));
        if *rest != false && count("maxItems").is_none_or(|most| most > leading.len()) {
            items.push(format!("...{}[]", operand(&self.member(rest, nesting.deeper(0)))));
        }
        format!("{prefix}[{}]", items.join(", "))
    }

    fn object(&mut self, schema: &'a Value, nesting: Nesting) -> String {
        let required = required_fields(schema, self.side);
        let mut properties: IndexMap<_, _> = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name.as_str(), it))
            .collect();
        let others = &schema["additionalProperties"];
        let has_patterns = schema.get("patternProperties").is_some();
        let is_open = match self.side {
            _ if has_patterns || properties.is_empty() && *others != false => true,
            Side::Arguments => *others != false && self.types.is_for_file || others.is_object(),
            Side::Result => allows_others(schema),
        };
        let is_map = properties.is_empty() && required.is_empty() && !has_patterns;
        required.iter().for_each(|name| _ = properties.entry(name).or_insert(&Value::Null));

        let inner = nesting.deeper(1);
        let mut fields = Vec::new();
        for (name, property) in properties {
            let doc = if self.types.is_for_file {
                comment(&property["description"], inner.indent)
            } else {
                String::new()
            };
            let mark = if required.contains(name) { "" } else { "?" };
            let mut alternatives = self.member(property, inner);
            if self.side == Side::Arguments && INHERITED.contains(&name) && !required.contains(name) {
                alternatives.push("Function".into());
            }
            let remark = if self.types.is_for_file || self.side == Side::Result {
                String::new()
            } else {
                remark_on(property)
            };
            fields.push(format!("{doc}{}{mark}: {}{remark}", key(name), alternatives.join(" | ")));
        }
        if is_open {
            let values = if is_map { self.member(others, inner).join(" | ") } else { ANY.into() };
            fields.push(format!("[key: string]: {values}"));
        }
        let [outside, inside] = [nesting, inner].map(|it| "  ".repeat(it.indent));
        match self.types.is_for_file {
            _ if fields.is_empty() => "{}".into(),
            true => format!(
                "{{\n{}{outside}}}",
                fields.iter().map(|field| format!("{inside}{field};\n")).collect::<String>()
            ),
            false => format!("{{ {} }}", fields.join("; ")),
        }
    }
}

/// zod calls an argument required that has a default, and takes calls without it.
pub(super) fn required_fields(schema: &Value, side: Side) -> IndexSet<&str> {
    let named = list(&schema["required"]).into_iter().flatten().filter_map(Value::as_str);
    named.filter(|name| side == Side::Result || schema["properties"][name].get("default").is_none()).collect()
}

/// An argument's description and default, for a signature on one line.
fn remark_on(property: &Value) -> String {
    let mut remark = one_line(property["description"].as_str().unwrap_or_default(), MAX_REMARK_CHARS);
    if let Some(default) = property.get("default").filter(|it| !it.is_null()) {
        remark += &format!(" Default: {}", one_line(&literal(default), MAX_REMARK_CHARS));
    }
    if remark.is_empty() { remark } else { format!(" /* {} */", remark.trim_start().replace("*/", "*\\/")) }
}

fn list(value: &Value) -> Option<&[Value]> {
    value.as_array().map(Vec::as_slice).filter(|items| !items.is_empty())
}

/// Whether a schema says outright that an object may have more than its named properties.
fn allows_others(schema: &Value) -> bool {
    let others = &schema["additionalProperties"];
    *others == true || others.is_object() || schema.get("patternProperties").is_some()
}

fn is_everything(alternatives: &[String]) -> bool {
    alternatives.iter().any(|it| it == ANY || it == UNKNOWN)
}

/// A type that can stand before `[]` or `?`, or beside `&`.
fn operand(alternatives: &[String]) -> String {
    match alternatives {
        [only] if !only.contains(" & ") && !only.starts_with("readonly ") => only.clone(),
        several => format!("({})", several.join(" | ")),
    }
}
