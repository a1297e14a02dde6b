//! Node, Deno or Bun, started for one script. The hub then ends this worker, and all that it started.

use std::{
    hash::{BuildHasher, RandomState},
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    process::{Command, Stdio},
    sync::mpsc::{self, Sender},
    thread,
};

use patchbay_tool::{ErrorCode, execution::Runtime};
use serde_json::json;

use super::{Event, Events, Job, PRELUDE, Progress, next_event, progress::MAX_MESSAGE_BYTES};

const RUNNER: &str = include_str!("../../js/host.js");

pub(super) fn run(
    runtime: Runtime,
    program: &Path,
    job: Job,
    progress: &mut Progress,
    events: &mut Events,
) -> io::Result<()> {
    let flags: &[_] = match runtime {
        Runtime::Deno => &["eval", "--quiet", "--no-lock"],
        Runtime::Bun => &["--no-install", "--eval"],
        _ => &["--input-type=module", "--eval"],
    };
    // One pipe for both streams keeps what is printed in order.
    let (output, printed) = io::pipe()?;
    let mut command = Command::new(program);
    command.args(flags).arg(RUNNER).env("NO_COLOR", "1").env("DENO_NO_UPDATE_CHECK", "1");
    let spawned = command.stdin(Stdio::piped()).stdout(printed.try_clone()?).stderr(printed).spawn();
    drop(command);
    let mut child = match spawned {
        Ok(child) => child,
        Err(error) => {
            progress.fail(ErrorCode::ServerUnavailable, format!("cannot run {}: {error}", program.display()));
            return Ok(());
        }
    };
    let mark = format!("\u{1}{:x}", RandomState::new().hash_one(child.id()));
    // A script that never yields reads nothing, and must not keep this thread from its deadline.
    let (input, lines) = mpsc::channel();
    let mut stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    thread::spawn(move || lines.iter().try_for_each(|line| stdin.write_all(format!("{line}\n").as_bytes())));
    let _ =
        input.send(json!({"mark": mark, "prelude": PRELUDE, "javascript": job.javascript, "args": job.args}));
    let sender = events.add_source();
    thread::spawn(move || read_output(output, &mark, &sender));

    while !progress.is_over() {
        match next_event(events, progress.next_deadline())? {
            Some(Event::Told(message)) => progress.hear(&message),
            Some(Event::Printed(text)) => progress.print(&text),
            Some(Event::FromHub(message)) => {
                let reply =
                    progress.reply_in(message).map(|(id, reply)| json!({"id": id, "reply": reply.get()}));
                reply.into_iter().for_each(|reply| drop(input.send(reply)));
            }
            Some(Event::RuntimeGone) => {
                let _ = child.kill();
                progress.fail(
                    ErrorCode::ScriptError,
                    format!("{runtime} ended before the script did ({})", child.wait()?),
                );
            }
            _ => {}
        }
    }
    let _ = child.kill();
    child.wait().map(drop)
}

fn read_output(output: impl Read, mark: &str, events: &Sender<Event>) -> Option<()> {
    let mut output = BufReader::new(output);
    let mut line = Vec::new();
    while output
        .by_ref()
        .take(2 * MAX_MESSAGE_BYTES as u64)
        .read_until(b'\n', &mut line)
        .is_ok_and(|read| read > 0)
    {
        let text = String::from_utf8_lossy(&line);
        let (printed, told) =
            text.split_once(mark).map_or((&*text, None), |(printed, told)| (printed, Some(told)));
        events.send(Event::Printed(printed.to_owned())).ok()?;
        told.map_or(Ok(()), |told| events.send(Event::Told(told.to_owned()))).ok()?;
        line.clear();
    }
    events.send(Event::RuntimeGone).ok()
}
