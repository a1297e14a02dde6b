//! JUnit XML, which has no specification. This reads what Surefire, Gradle, PHPUnit and pytest agree on.

use std::path::PathBuf;

use roxmltree::Node;

use super::{name_of, text_in};
use crate::{
    classes::Sources,
    event::{Event, Failure, Frame, Test},
    text::{first_lines, pattern},
};

/// A JVM's trace goes on through the framework for a hundred lines.
const TRACE_LINES: usize = 30;

pub fn events(root: Node, sources: &Sources) -> Vec<Event> {
    root.descendants().filter(|it| it.has_tag_name("testcase")).map(|case| event(case, sources)).collect()
}

fn event(case: Node, sources: &Sources) -> Event {
    let class = case.attribute("classname").unwrap_or_default();
    let name = name_of(class, case.attribute("name").unwrap_or_default());
    let test = Test { name, file: sources.file_of(class), parts: Vec::new() };
    let child = |names: &[&str]| case.children().find(|it| names.contains(&it.tag_name().name()));
    let Some(fault) = child(&["failure", "error"]) else {
        return if child(&["skipped"]).is_some() { Event::Skipped(test) } else { Event::Passed(test) };
    };

    let trace: String = fault.children().filter_map(|it| it.text()).collect();
    let printed = |node| ["system-out", "system-err"].into_iter().filter_map(move |name| text_in(node, name));
    let mut output: String = printed(case).collect();
    if output.is_empty() {
        // Gradle keeps the output of a class's tests together.
        let of_suite = case.next_siblings().filter(|it| it.tag_name().name().starts_with("system-"));
        output = of_suite.flat_map(printed).collect();
    }
    let line = case.attribute("line").and_then(|line| line.parse().ok());
    let failure = Failure {
        message: message_of(fault, &trace),
        frames: sources.jvm_frames(&trace),
        trace: Some(first_lines(&trace, TRACE_LINES)),
        output: Some(output),
        declared: case.attribute("file").map(|file| Frame(PathBuf::from(file), line.unwrap_or(1), 1)),
        ..Failure::default()
    };
    Event::Failed { test, failure }
}

fn message_of(fault: Node, trace: &str) -> String {
    let kind = fault.attribute("type").filter(|_| fault.has_tag_name("error"));
    match (fault.attribute("message").filter(|it| !it.is_empty()), kind) {
        (Some(message), Some(kind)) if !message.contains(kind) => format!("{kind}: {message}"),
        (Some(message), _) => message.to_owned(),
        // PHPUnit has only the text, which starts with the test's name.
        (None, _) => {
            let lines = trace
                .trim()
                .lines()
                .skip_while(|line| pattern!(r"^[\w\\]+::\w+( with data set .*)?$").is_match(line));
            let is_frame = |line: &str| pattern!(r"^\s+at |^(/|[A-Z]:\\).+:\d+$").is_match(line);
            lines.take_while(|line| !is_frame(line)).collect::<Vec<_>>().join("\n")
        }
    }
}
