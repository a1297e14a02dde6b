//! TRX, the report of `dotnet test`.

use std::collections::HashMap;

use roxmltree::Node;

use super::{name_of, text_in};
use crate::{
    classes::Sources,
    event::{Event, Failure, Test},
};

pub fn events(root: Node, sources: &Sources) -> Vec<Event> {
    let methods = root.descendants().filter(|it| it.has_tag_name("TestMethod"));
    let classes: HashMap<_, _> =
        methods.filter_map(|it| Some((it.parent()?.attribute("id")?, it.attribute("className")?))).collect();
    // A test with rows of data holds a result for each.
    let has_rows = |result: &Node| result.children().any(|it| it.has_tag_name("InnerResults"));
    let results = root.descendants().filter(|it| it.has_tag_name("UnitTestResult") && !has_rows(it));
    let event = |result: Node| {
        let class = result.attribute("testId").and_then(|id| classes.get(id)).copied().unwrap_or_default();
        event(result, class.split(',').next().unwrap_or(class), sources)
    };
    results.map(event).collect()
}

fn event(result: Node, class: &str, sources: &Sources) -> Event {
    let name = result.attribute("testName").unwrap_or_default();
    // xUnit puts the class in front.
    let name = name.strip_prefix(class).and_then(|it| it.strip_prefix('.')).unwrap_or(name);
    let test = Test { name: name_of(class, name), file: sources.file_of(class), parts: Vec::new() };
    match result.attribute("outcome") {
        Some("Passed") => Event::Passed(test),
        Some("NotExecuted" | "Inconclusive") => Event::Skipped(test),
        _ => {
            let failure = Failure {
                message: text_in(result, "Message").unwrap_or_default(),
                trace: text_in(result, "StackTrace"),
                output: text_in(result, "StdOut"),
                ..Failure::default()
            };
            Event::Failed { test, failure }
        }
    }
}
