//! What a paused process shows: its stack, its locals, and the values of expressions.

use std::path::{Path, PathBuf};

use patchbay_tool::execution::{Frame, Variable};
use serde_json::{Value, json};

use crate::{
    breakpoints::real_path,
    dap::Fault,
    debuggee::{Debuggee, Process, Stop},
};

const FRAMES_READ: usize = 200;
const THREADS_READ: usize = 50;
const FRAMES_SHOWN: usize = 12;
const MAX_VARIABLES: usize = 40;
const MAX_MEMBERS: usize = 20;
pub const MAX_VALUE_CHARS: usize = 300;
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];

pub struct StackFrame {
    pub id: Value,
    pub name: String,
    pub file: Option<PathBuf>,
    pub line: u32,
}

impl StackFrame {
    fn is_own(&self, root: &Path) -> bool {
        self.file.as_deref().is_some_and(|file| is_own(root, file))
    }

    pub fn shown(&self, root: &Path) -> Frame {
        let path = self.file.as_deref().map(|file| match file.strip_prefix(root) {
            Ok(inside) => inside.to_string_lossy().replace('\\', "/"),
            Err(_) => file.display().to_string(),
        });
        Frame { name: self.name.clone(), path, line: self.line }
    }

    pub fn source_line(&self) -> Option<String> {
        source_line(self.file.as_deref()?, self.line)
    }
}

/// A program keeps the code that it has loaded, while its lines are shown from the files.
pub fn note_on_edits(debuggee: &Debuggee, frames: &[StackFrame]) -> Option<String> {
    let is_edited =
        |file: &Path| file.metadata().and_then(|it| it.modified()).is_ok_and(|it| it > debuggee.started);
    let edited = frames.iter().find(|frame| frame.file.as_deref().is_some_and(is_edited))?;
    let path = edited.shown(&debuggee.root).path?;
    Some(format!(
        "{path} has changed since the start: the program may run its old code, and lines may not match"
    ))
}

pub fn source_line(file: &Path, line: u32) -> Option<String> {
    let text = patchbay_text::decode_source(&file.to_string_lossy(), std::fs::read(file).ok()?)?;
    Some(shortened(text.lines().nth(line.checked_sub(1)? as usize)?.trim(), MAX_VALUE_CHARS))
}

/// Whether the file is a package manager's.
pub fn is_installed(file: &Path) -> bool {
    file.iter().any(|part| PACKAGE_FOLDERS.iter().any(|it| part == *it))
}

pub fn is_own(root: &Path, file: &Path) -> bool {
    file.strip_prefix(root).is_ok_and(|inside| !is_installed(inside))
}

pub fn shortened(text: &str, most: usize) -> String {
    if text.chars().nth(most).is_some() { format!("{text:.most$}…") } else { text.to_owned() }
}

/// debugpy explains its own stack in the name of an exception.
fn without_remark(text: &str) -> &str {
    text.split("  (note: ").next().unwrap_or(text).trim_end()
}

impl Stop {
    pub fn reason(&self) -> String {
        let text = |field: &str| self.event[field].as_str().filter(|it| !it.is_empty());
        match text("reason").unwrap_or("pause") {
            "function breakpoint" => "a panic or a failure".into(),
            "exception" => {
                let told: Vec<_> =
                    [text("text"), text("description")].into_iter().flatten().map(without_remark).collect();
                shortened(&told.join(": "), MAX_VALUE_CHARS)
            }
            reason => reason.to_owned(),
        }
    }

    /// The first thread that is in the workspace's code. A pause may have stopped in one of the runtime's threads.
    pub async fn thread_in_own_code(&self, debuggee: &Debuggee) -> Value {
        let threads = self.process.adapter.request("threads", json!({})).await.unwrap_or_default();
        let others = threads["threads"].as_array().into_iter().flatten().map(|thread| &thread["id"]);
        for thread in
            [&self.event["threadId"]].into_iter().chain(others).take(THREADS_READ).collect::<Vec<_>>()
        {
            let mut there = self.clone();
            there.event["threadId"] = thread.clone();
            let frames = there.frames(debuggee).await.unwrap_or_default();
            if frames.iter().any(|frame| frame.is_own(&debuggee.root)) {
                return thread.clone();
            }
        }
        self.event["threadId"].clone()
    }

    /// The workspace's frames. A library's comes first only if the program was led there by a breakpoint or a step.
    pub async fn frames(&self, debuggee: &Debuggee) -> Result<Vec<StackFrame>, Fault> {
        let asked = json!({"threadId": self.event["threadId"], "levels": FRAMES_READ});
        let stack = self.process.adapter.request("stackTrace", asked).await?;
        let read = |frame: &Value| StackFrame {
            id: frame["id"].clone(),
            name: self.process.language.function_name(frame["name"].as_str().unwrap_or_default()).to_owned(),
            file: frame["source"]["path"]
                .as_str()
                .map(|path| real_path(path.as_ref()))
                .filter(|it| it.is_file()),
            line: frame["line"].as_u64().unwrap_or_default() as u32,
        };
        let mut frames: Vec<_> = stack["stackFrames"].as_array().into_iter().flatten().map(read).collect();
        if frames.iter().any(|frame| frame.is_own(&debuggee.root)) {
            let files = debuggee.state.borrow().breakpoints.files();
            let was_led = |file: &PathBuf| self.event["reason"] == "step" || files.contains(file);
            let mut keeps_next = frames[0].file.as_ref().is_some_and(was_led);
            frames.retain(|frame| std::mem::take(&mut keeps_next) || frame.is_own(&debuggee.root));
        }
        frames.truncate(FRAMES_SHOWN);
        Ok(frames)
    }
}

impl Process {
    /// Every adapter gives the locals as a frame's first scope.
    pub async fn locals(&self, frame: &StackFrame) -> Result<Vec<Variable>, Fault> {
        let scopes = self.adapter.request("scopes", json!({"frameId": frame.id})).await?;
        if scopes["scopes"][0].is_null() {
            return Ok(Vec::new());
        }
        let mut all = self.members(&scopes["scopes"][0]).await?;
        // No source can name such a variable, as pytest's `@py_assert1` or Go's `~r0`.
        all.retain(|variable| !variable["name"].as_str().unwrap_or_default().starts_with(['@', '~']));
        let mut locals = Vec::new();
        for variable in all.iter().take(MAX_VARIABLES) {
            let value = self.text_of(variable, "value").await;
            locals.push(local(variable["name"].as_str().unwrap_or_default(), &value));
        }
        if all.len() > MAX_VARIABLES {
            locals.push(local("…", &format!("{} more", all.len() - MAX_VARIABLES)));
        }
        Ok(locals)
    }

    /// With no frame, the program is running.
    pub async fn evaluate(
        &self,
        code: &str,
        frame: Option<&StackFrame>,
        limit_ms: u64,
    ) -> Result<String, Fault> {
        let mut asked =
            json!({"expression": code, "context": self.language.evaluation_context(), "timeout": limit_ms});
        if let Some(frame) = frame {
            asked["frameId"] = frame.id.clone();
        }
        Ok(self.text_of(&self.adapter.request("evaluate", asked).await?, "result").await)
    }

    async fn members(&self, parent: &Value) -> Result<Vec<Value>, Fault> {
        let asked = json!({"variablesReference": parent["variablesReference"]});
        let mut members = self.adapter.request("variables", asked).await?;
        Ok(members["variables"].as_array_mut().map(std::mem::take).unwrap_or_default())
    }

    /// Where the adapter gives only a type and an address, the members take the address's place.
    async fn text_of(&self, variable: &Value, field: &str) -> String {
        let text = variable[field].as_str().unwrap_or_default();
        if variable["variablesReference"].as_i64().unwrap_or(0) == 0 || !self.language.is_opaque(text) {
            return text.to_owned();
        }
        let members = self.members(variable).await.unwrap_or_default();
        let describe = |member: &Value| {
            let [name, value] = ["name", "value"].map(|field| member[field].as_str().unwrap_or_default());
            (!name.starts_with('_') && !value.starts_with("<bound method"))
                .then(|| format!("{name}: {value}"))
        };
        let members: Vec<_> = members.iter().filter_map(describe).take(MAX_MEMBERS).collect();
        format!("{} {{{}}}", variable["type"].as_str().unwrap_or_default(), members.join(", "))
    }
}

/// On one line, and short.
pub fn local(name: &str, value: &str) -> Variable {
    let value = shortened(value.trim(), MAX_VALUE_CHARS).lines().map(str::trim).collect::<Vec<_>>().join(" ");
    Variable { scope: "Locals".into(), name: name.to_owned(), value }
}
