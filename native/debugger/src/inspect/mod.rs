//! Records the values at some lines each time a run reaches them, and lets it go on.

mod render;

use std::{fs, path::Path, sync::Arc};

use patchbay_process::Environment;
use patchbay_tool::{
    Failure,
    debugging::Breakpoint,
    execution::{Frame, Variable},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    breakpoints::real_path,
    dap::Fault,
    debuggee::{Debuggee, Stop},
    gateway::Gateway,
    languages::{self, Setup, not_started},
    run::instrument,
    snapshot::{is_own, local, source_line},
    start::Settings,
};

/// After so many times, a line is no longer watched.
const MAX_HITS: usize = 100;
/// So many of the first times are kept, and so many of the last.
const KEPT_AT_EACH_END: usize = 10;
const EXPRESSION_LIMIT_MS: u64 = 2000;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Inspection {
    pub file_id: String,
    pub line: u32,
    /// The line. The values are those from just before it ran.
    pub text: String,
    /// The first ten times that it was reached, and the last ten.
    pub hits: Vec<Hit>,
    /// At most 100.
    pub hits_total: usize,
    /// Why there are none, or not all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Hit {
    /// From 1.
    pub number: usize,
    /// The test that led here, or else the caller.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Frame>,
    pub locals: Vec<Variable>,
    pub expressions: Vec<Variable>,
}

/// A line of the file `hits`, about the watched line at `index`.
#[derive(Deserialize)]
struct Record {
    index: usize,
    #[serde(flatten)]
    event: Recorded,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Recorded {
    /// Its file was loaded, and this is the line that is watched for it.
    Bound {
        line: u32,
    },
    Note {
        text: String,
    },
    Hit {
        stack: Vec<Frame>,
        locals: Vec<(String, String)>,
        expressions: Vec<(String, String)>,
    },
}

pub struct Inspector {
    /// For the run. With them, its processes are inspected.
    pub environment: Environment,
    lines: Vec<Breakpoint>,
    expressions: Vec<String>,
    debuggee: Arc<Debuggee>,
    gateway: Gateway,
    setup: Arc<Setup>,
}

impl Inspector {
    pub async fn new(
        root: &Path,
        environment: Environment,
        lines: Vec<Breakpoint>,
        expressions: Vec<String>,
    ) -> Result<Self, Failure> {
        let root = &real_path(root);
        let failed = not_started("the inspection");
        let files: Vec<_> = lines.iter().map(|it| real_path(&root.join(&it.path))).collect();
        let mut setup = Setup::new(root, environment).map_err(&failed)?;
        let gateway = Gateway::open(&mut setup).await.map_err(&failed)?;

        let watched =
            files.iter().zip(&lines).map(|(file, it)| json!([file.to_string_lossy(), it.line, it.condition]));
        let request = json!({
            "root": root.to_string_lossy(), "lines": watched.collect::<Vec<_>>(),
            "expressions": expressions, "maxHits": MAX_HITS,
        });
        setup.write(&[("request.json", &request.to_string())]).map_err(&failed)?;
        let mut for_adapters = Vec::new();
        for file in &files {
            if !languages::of_source(file)?.instrument_to_record(&mut setup).map_err(&failed)? {
                for_adapters.push(file.clone());
            }
        }
        instrument(&mut setup, &for_adapters).await?;

        let enters_libraries = files.iter().any(|file| !is_own(root, file));
        let debuggee = Debuggee::new(root, Settings { enters_libraries, ..Settings::default() });
        debuggee.change_breakpoints(|all| lines.iter().for_each(|it| all.add(root, it.clone(), false))).await;
        Ok(Self {
            environment: setup.environment.clone(),
            lines,
            expressions,
            debuggee,
            gateway,
            setup: Arc::new(setup),
        })
    }

    /// `run` must start its processes with [`Self::environment`].
    pub async fn during<T>(self, run: impl Future<Output = T>) -> Result<(T, Vec<Inspection>), Failure> {
        let Self { lines, expressions, debuggee, gateway, setup, .. } = self;
        let mut inspections: Vec<_> =
            lines.iter().map(|line| Inspection::new(&debuggee.root, line)).collect();
        let recording = async {
            loop {
                debuggee.stopped_or_ended().await;
                if let Some(Err(failure)) = debuggee.state.borrow().ending.clone() {
                    return failure;
                }
                if let Some(stop) = debuggee.current_stop() {
                    // If the process ends meanwhile, only this hit is lost.
                    let _ = record(&debuggee, &stop, &lines, &expressions, &mut inspections).await;
                    let _ = debuggee.resume(&stop, "continue", &stop.event["threadId"]).await;
                }
            }
        };
        let outcome = tokio::select! {
            outcome = run => outcome,
            failure = recording => return Err(failure),
            () = gateway.serve(debuggee.clone(), setup.clone()) => unreachable!("it has no end"),
        };

        let mut breakpoints = debuggee.state.send_replace(Default::default()).breakpoints;
        let recorded = fs::read_to_string(setup.folder().join("hits")).unwrap_or_default();
        for Record { index, event } in recorded.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            let Some((inspection, asked)) = inspections.get_mut(index).zip(lines.get(index)) else {
                continue;
            };
            let variables =
                |pairs: Vec<(String, String)>| pairs.iter().map(|(name, value)| local(name, value)).collect();
            match event {
                Recorded::Bound { line } => {
                    breakpoints
                        .entries
                        .iter_mut()
                        .filter(|it| it.asked == *asked)
                        .for_each(|it| it.bound = Some(line));
                    inspection.move_to(&debuggee.root, line);
                }
                Recorded::Note { text } => inspection.note = Some(text),
                Recorded::Hit { stack, locals, expressions } => {
                    inspection.add(stack, variables(locals), variables(expressions))
                }
            }
        }
        for (inspection, asked) in inspections.iter_mut().zip(&lines).filter(|(it, _)| it.hits.is_empty()) {
            let entry = breakpoints.entries.iter().find(|it| it.asked.is_at(asked));
            inspection.note =
                inspection.note.take().or(entry.map(|it| format!("it {}", it.why_not_reached())));
        }
        Ok((outcome, inspections))
    }
}

async fn record(
    debuggee: &Debuggee,
    stop: &Stop,
    lines: &[Breakpoint],
    expressions: &[String],
    inspections: &mut [Inspection],
) -> Result<(), Fault> {
    let frames = stop.frames(debuggee).await?;
    let Some(frame) = frames.first().filter(|_| stop.event["reason"] == "breakpoint") else { return Ok(()) };
    let reached: Vec<_> = {
        let state = debuggee.state.borrow();
        let here = state
            .breakpoints
            .agents()
            .filter(|it| frame.file.as_deref().is_some_and(|file| it.is_at(file, frame.line)));
        here.filter_map(|entry| lines.iter().position(|it| *it == entry.asked)).collect()
    };
    for index in reached {
        let locals = stop.process.locals(frame).await?;
        let mut values = Vec::new();
        for expression in expressions {
            let value = stop.process.evaluate(expression, Some(frame), EXPRESSION_LIMIT_MS).await;
            values.push(local(expression, &value.unwrap_or_else(|fault| format!("<{fault}>"))));
        }
        let inspection = &mut inspections[index];
        inspection.move_to(&debuggee.root, frame.line);
        inspection.add(frames.iter().map(|frame| frame.shown(&debuggee.root)).collect(), locals, values);
        if inspection.hits_total == MAX_HITS {
            debuggee.change_breakpoints(|all| all.remove(&lines[index..=index])).await;
        }
    }
    Ok(())
}

impl Inspection {
    fn new(root: &Path, asked: &Breakpoint) -> Self {
        let text = source_line(&root.join(&asked.path), asked.line).unwrap_or_default();
        Self {
            file_id: asked.path.clone(),
            line: asked.line,
            text,
            hits: Vec::new(),
            hits_total: 0,
            note: None,
        }
    }

    /// A line that has no code of its own stands for the next that has.
    fn move_to(&mut self, root: &Path, line: u32) {
        if line != self.line {
            self.line = line;
            self.text = source_line(&root.join(&self.file_id), line).unwrap_or_default();
        }
    }

    fn add(&mut self, stack: Vec<Frame>, locals: Vec<Variable>, expressions: Vec<Variable>) {
        if self.hits_total == MAX_HITS {
            return;
        }
        self.hits_total += 1;
        let is_in_test = |frame: &&Frame| {
            let path = frame.path.as_deref().unwrap_or_default().to_lowercase();
            // Rust's `#[test]` calls the test from a closure on the line of its name.
            (path.contains("test") || path.contains("spec") || frame.name.contains("tests::"))
                && !frame.name.contains("closure")
        };
        let from = stack.iter().rfind(is_in_test).or(stack.get(1)).cloned();
        if self.hits.len() == 2 * KEPT_AT_EACH_END {
            self.hits.remove(KEPT_AT_EACH_END);
        }
        self.hits.push(Hit { number: self.hits_total, from, locals, expressions });
        if self.hits_total == MAX_HITS {
            let place = format!("{}:{}", self.file_id, self.line);
            self.note = Some(format!(
                "later times were not watched: run fewer tests, or write `{place} if CONDITION`"
            ));
        }
    }
}
