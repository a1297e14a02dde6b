//! The constructors that Python's libraries write from a class's fields.

use patchbay_facts::{Flags, Kind};

use super::python::decorators;
use crate::query::Query;
use crate::query::breakage::arguments::Parameter;
use crate::resolve::Lineage;
use crate::sources::DefRef;
use crate::text::has_word;

/// With one of these, a class may take other arguments than its fields say.
const SIGNS_OF_OTHER_ARGUMENTS: [&str; 6] =
    ["init=False", "alias", "validator", "__new__", "KW_ONLY", "attr.ib"];

/// `None` if the class has no generated constructor, and `Some(None)` if what that takes is not sure.
/// `declaring` is the nearest class that has an `__init__` written out.
pub(super) fn generated_parameters(
    query: &mut Query,
    lineage: &Lineage,
    declaring: Option<DefRef>,
) -> Option<Option<Vec<Parameter>>> {
    let sources = query.sources;
    let own: Vec<_> = lineage.classes.iter().copied().filter(|it| it.file.is_workspace()).collect();
    let extends = |class: DefRef, name: &str| {
        query.written_bases(class).into_iter().any(|base| sources.last_name(base) == name)
    };
    let is_dataclass = |class: DefRef| {
        decorators(query, class).any(|name| name == "dataclass") || extends(class, "NamedTuple")
    };
    let is_model = own
        .iter()
        .any(|&class| extends(class, "BaseModel") && sources.text(class.file).as_str().contains("pydantic"));
    let generating = own.iter().position(|&class| is_model || is_dataclass(class))?;
    if own[..=generating].iter().any(|&class| Some(class) == declaring) {
        return None;
    }
    let is_unusual = |&class: &DefRef| {
        SIGNS_OF_OTHER_ARGUMENTS.iter().any(|sign| query.whole_text(class).contains(sign))
            || decorators(query, class).any(|name| name != "dataclass" && name != "final")
            || sources.def(class).value.is_some() && !has_word(query.header(class), "ABCMeta")
            || is_model && Some(class) == declaring
    };
    let has_other_base = |&class: &DefRef| {
        query.written_bases(class).into_iter().map(|base| sources.last_name(base)).any(|name| {
            own.iter().all(|&it| query.name(it) != name)
                && !super::is_among("object ABC Generic Protocol NamedTuple BaseModel", name)
        })
    };
    if own.iter().any(|class| is_unusual(class) || has_other_base(class)) {
        return Some(None);
    }
    let mut parameters: Vec<Parameter> = Vec::new();
    for &class in own[generating..].iter().rev().filter(|&&class| is_model || is_dataclass(class)) {
        for field in sources.members(class) {
            let Some(parameter) = parameter_of(query, class, field, is_model) else { continue };
            // A field that is declared again keeps its place.
            match parameters.iter_mut().find(|it| query.name(it.def) == query.name(field)) {
                Some(earlier) => {
                    *earlier =
                        Parameter { is_optional: earlier.is_optional || parameter.is_optional, ..parameter }
                }
                None => parameters.push(parameter),
            }
        }
    }
    if is_model {
        // By default, pydantic passes over the keywords that it does not know.
        parameters.push(Parameter { def: own[0], is_optional: true, is_rest: true, is_keyword_only: true });
    }
    Some(Some(parameters))
}

fn parameter_of(query: &Query, class: DefRef, field: DefRef, is_model: bool) -> Option<Parameter> {
    let it = query.sources.def(field);
    let annotated =
        query.whole_text(field).strip_prefix(query.name(field))?.trim_start().strip_prefix(':')?;
    let is_private = is_model && query.name(field).starts_with('_');
    if it.kind != Kind::Field || it.flags.has(Flags::ASSIGNED) || annotated.contains("ClassVar") || is_private
    {
        return None;
    }
    let is_optional =
        match annotated.split_once("= ").or(annotated.split_once('=')).map(|(_, value)| value.trim_start()) {
            Some(value) if value.starts_with("Field(...") => false,
            Some(value) if value.contains("field(") => value.contains("default"),
            Some(_) => true,
            // Pydantic 1 gives `None` to what may be `None`.
            None => is_model && ["Optional", "None", "Any"].iter().any(|word| has_word(annotated, word)),
        };
    let is_keyword_only =
        is_model || [annotated, query.header(class)].iter().any(|text| text.contains("kw_only=True"));
    Some(Parameter { def: field, is_optional, is_rest: false, is_keyword_only })
}
