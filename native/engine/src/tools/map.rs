//! `get_import_map`, which the editor draws for Show Architecture.

use std::fmt;

use patchbay_engine_core::render::Count;
use patchbay_index::query::ImportMap;
use patchbay_tool::Failure;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GetImportMap {
    #[serde(default)]
    include_tests: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Answer {
    #[serde(flatten)]
    map: ImportMap,
}

tool!(
    GetImportMap,
    "get_import_map",
    Admin,
    ReadOnly,
    "Every folder and file with its imports, as data for drawing. To read about a project, use get_architecture.",
    |self, context| -> Answer {
        context.query(move |query| Ok(Answer { map: query.import_map(self.include_tests) })).await
    }
);

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = Count(self.map.nodes.first().map_or(0, |top| top.files), "file");
        let imports = Count(self.map.imports.len(), "import");
        let cycles = Count(self.map.cycles.len(), "cycle");
        write!(f, "{files}, {imports} and {cycles}. The map itself is given with format: \"json\".")
    }
}
