//! The checker: has the real compiler judge a script before it runs.

mod compiler;
mod verdict;

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use patchbay_tool::{
    execution::{CheckRequest, Finding, Findings},
    near_names,
};
use serde_json::json;

use self::{
    compiler::{Compiler, Diagnostic},
    verdict::{Verdict, judge},
};
use crate::{script::Script, stdio::Message};

const SCRIPT: &str = "script.ts";
const DECLARATIONS: &str = "mcp.d.ts";
const GLOBALS: &str = include_str!("../../js/globals.d.ts");
const HOST_GLOBALS: &str = include_str!("../../js/host.d.ts");
const MAX_FINDINGS: usize = 10;
const MAX_MESSAGE_CHARS: usize = 300;
const MAX_NAMES_LISTED: usize = 20;

/// Each is a project of its own, so that the compiler keeps them all warm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Mode {
    Loose,
    Strict,
    /// `mcp` is `any`, so what remains is no fault in the use of a tool.
    Untyped,
}

struct Checker {
    compiler: Compiler,
    folder: PathBuf,
    declarations: String,
    /// Whether each project has the current declarations.
    projects: HashMap<(Mode, bool), bool>,
}

pub fn serve(program: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let compiler = Compiler::start(program, folder)?;
    let mut checker =
        Checker { compiler, folder: folder.into(), declarations: String::new(), projects: HashMap::new() };
    for message in io::stdin().lines().map_while(Result::ok).filter_map(|line| Message::parse(&line)) {
        message.answer(|request| checker.check(request))?;
    }
    Ok(())
}

impl Checker {
    fn check(
        &mut self,
        CheckRequest { code, strict, is_host, declarations }: CheckRequest,
    ) -> io::Result<Findings> {
        if let Some(declarations) = declarations {
            self.declarations = declarations;
            self.projects.values_mut().for_each(|is_current| *is_current = false);
        }
        let script = match Script::new(&code, is_host) {
            Ok(script) => script,
            Err(error) => return Ok(Findings { errors: vec![error], warnings: Vec::new() }),
        };
        let file = self.load(if strict { Mode::Strict } else { Mode::Loose }, is_host, &script)?;
        let found = self.compiler.errors(&file)?;
        let own = if strict || found.is_empty() {
            Vec::new()
        } else {
            self.load(Mode::Untyped, is_host, &script).and_then(|file| self.compiler.errors(&file))?
        };
        let mut findings = Findings::default();
        for diagnostic in &found {
            let list = match if strict { Verdict::Error } else { judge(diagnostic, &own, &script) } {
                Verdict::Error => &mut findings.errors,
                Verdict::Warning => &mut findings.warnings,
                Verdict::Silence => continue,
            };
            if list.len() < MAX_FINDINGS {
                list.push(self.explain(diagnostic, &script, &file, is_host));
            }
        }
        Ok(findings)
    }

    /// Puts the script into a project, and returns its file there.
    fn load(&mut self, mode: Mode, is_host: bool, script: &Script) -> io::Result<PathBuf> {
        let folder = self.folder.join(format!("{mode:?}{}", if is_host { "Host" } else { "" }));
        let was_current = self.projects.insert((mode, is_host), true);
        if was_current.is_none() {
            write_project(&folder, mode == Mode::Strict, is_host)?;
        }
        if was_current != Some(true) {
            let declarations =
                if mode == Mode::Untyped { "declare const mcp: any;" } else { &self.declarations };
            self.compiler.set(&folder.join(DECLARATIONS), declarations)?;
        }
        self.compiler.set(&folder.join(SCRIPT), &script.text)?;
        Ok(folder.join(SCRIPT))
    }

    fn explain(&mut self, diagnostic: &Diagnostic, script: &Script, file: &Path, is_host: bool) -> Finding {
        let (range, name) = verdict::subject(diagnostic, script);
        // Of a chain of reasons, the last is the one to act on.
        let reason = if verdict::UNKNOWN_PROPERTY.contains(&diagnostic.code)
            && diagnostic.code != verdict::UNKNOWN_KEY
        {
            diagnostic.message.lines().next()
        } else {
            diagnostic.message.lines().last()
        };
        let mut message = shorten(reason.unwrap_or_default().trim());
        if verdict::UNKNOWN_NAME.contains(&diagnostic.code) && !message.contains("Did you mean") {
            message = format!("Cannot find name '{name}'.");
            message += if is_host { "" } else { " The sandbox has only `mcp`, `console` and timers." };
        } else if message.contains("on type 'Promise<") {
            message = format!("'{name}' is read from a Promise; `await` the call first.");
        } else if message.contains("does not exist")
            && !message.contains("Did you mean")
            && !message.contains("'{}'")
        {
            let names = self.compiler.completions(file, diagnostic.range.start);
            let wanted = message.split('\'').nth(1).unwrap_or(name).trim_matches('"').to_owned();
            let rest = &script.text[range.start..];
            let dashed = names
                .iter()
                .filter(|it| it.contains('-') && rest.starts_with(it.as_str()))
                .max_by_key(|it| it.len());
            match near_names(&wanted, names.iter().map(String::as_str)).first() {
                // Where no name is being typed, the compiler offers every global.
                _ if names.iter().any(|name| name == "globalThis") => {}
                _ if dashed.is_some() => {
                    message += &format!(" Write it as [{:?}].", dashed.map_or("", String::as_str))
                }
                Some(near) => message += &format!(" Did you mean '{near}'?"),
                None if (1..=MAX_NAMES_LISTED).contains(&names.len()) => {
                    message += &format!(" It has: {}.", names.join(", "))
                }
                None => {}
            }
        }
        Finding { place: script.place(range.start), message }
    }
}

/// The middle of a long message is the inside of some type.
fn shorten(message: &str) -> String {
    if message.len() <= MAX_MESSAGE_CHARS {
        return message.to_owned();
    }
    let head = message.floor_char_boundary(200);
    let tail = message.floor_char_boundary(message.len() - 80);
    format!("{}…{}", &message[..head], &message[tail..])
}

fn write_project(folder: &Path, strict: bool, is_host: bool) -> io::Result<()> {
    let options = json!({
        "lib": ["esnext"],
        "target": "esnext",
        "module": "esnext",
        "moduleDetection": "force",
        "types": [],
        // Otherwise a script could have any file on disk quoted in an error.
        "noResolve": true,
        "skipLibCheck": true,
        "noEmit": true,
        "strict": strict,
        // Without it, `mcp["misspelt"]` is not reported.
        "noImplicitAny": true,
    });
    let config = json!({"compilerOptions": options, "files": [SCRIPT, DECLARATIONS, "globals.d.ts"]});
    fs::create_dir_all(folder)?;
    fs::write(folder.join("tsconfig.json"), config.to_string())?;
    fs::write(folder.join("globals.d.ts"), [GLOBALS, if is_host { HOST_GLOBALS } else { "" }].concat())?;
    [SCRIPT, DECLARATIONS].into_iter().try_for_each(|name| fs::write(folder.join(name), ""))
}
