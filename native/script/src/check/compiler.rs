//! TypeScript 7 as a language server, which answers in a few milliseconds once it is warm.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const ERROR: u8 = 1;

pub struct Compiler {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Numbers both requests and versions of documents.
    count: u64,
    open: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub code: u32,
    pub message: String,
    pub range: Range,
    severity: u8,
    #[serde(default)]
    related_information: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// From 0, in UTF-16 units.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

impl Diagnostic {
    /// Whether it points to a declaration in the file of this name.
    pub fn cites(&self, name: &str) -> bool {
        self.related_information
            .iter()
            .any(|it| it["location"]["uri"].as_str().is_some_and(|uri| uri.ends_with(name)))
    }
}

impl Compiler {
    pub fn start(program: &Path, folder: &Path) -> io::Result<Self> {
        let mut command = Command::new(program);
        command.args(["--lsp", "--stdio"]).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let mut compiler = Self { child, input, output: BufReader::new(output), count: 0, open: Vec::new() };
        let introduction = json!({
            "processId": null,
            "rootUri": uri(folder)?,
            "capabilities": {"textDocument": {"diagnostic": {"relatedInformation": true}}},
            "initializationOptions": {"disablePushDiagnostics": true, "logVerbosity": 0},
        });
        compiler.request("initialize", introduction)?;
        compiler.send(json!({"method": "initialized", "params": {}}))?;
        Ok(compiler)
    }

    /// Gives a file this text, without touching the disk.
    pub fn set(&mut self, file: &Path, text: &str) -> io::Result<()> {
        self.count += 1;
        let uri = uri(file)?;
        let version = self.count;
        if self.open.contains(&uri) {
            let params =
                json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
            return self.send(json!({"method": "textDocument/didChange", "params": params}));
        }
        let document = json!({"uri": uri, "version": version, "languageId": "typescript", "text": text});
        self.open.push(uri);
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}))
    }

    pub fn errors(&mut self, file: &Path) -> io::Result<Vec<Diagnostic>> {
        let mut report =
            self.request("textDocument/diagnostic", json!({"textDocument": {"uri": uri(file)?}}))?;
        let mut all: Vec<Diagnostic> = serde_json::from_value(report["items"].take())?;
        all.retain(|it| it.severity == ERROR);
        Ok(all)
    }

    /// The names that could stand at a position.
    pub fn completions(&mut self, file: &Path, position: Position) -> Vec<String> {
        let params = json!({"textDocument": {"uri": uri(file).ok()}, "position": position});
        let list = self.request("textDocument/completion", params).unwrap_or_default();
        let labels = list["items"].as_array().into_iter().flatten().filter_map(|item| item["label"].as_str());
        labels.map(|label| label.trim_end_matches('?').trim_matches('"').to_owned()).collect()
    }

    fn request(&mut self, method: &str, params: Value) -> io::Result<Value> {
        self.count += 1;
        self.send(json!({"id": self.count, "method": method, "params": params}))?;
        loop {
            let mut message = self.receive()?;
            match (message.get("method"), message.get("id"), message.get("error")) {
                (None, _, Some(error)) => return Err(io::Error::other(format!("the compiler says {error}"))),
                (None, ..) => return Ok(message["result"].take()),
                (Some(_), Some(id), _) => self.send(json!({"id": id, "result": null}))?,
                (Some(_), None, _) => {}
            }
        }
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        self.input.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
    }

    fn receive(&mut self) -> io::Result<Value> {
        let headers = self.output.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let length = headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last();
        let mut body = vec![0; length.ok_or_else(|| io::Error::other("the compiler has ended"))?];
        self.output.read_exact(&mut body)?;
        Ok(serde_json::from_slice(&body)?)
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn uri(path: &Path) -> io::Result<String> {
    url::Url::from_file_path(path).map(String::from).map_err(|()| io::ErrorKind::InvalidFilename.into())
}
