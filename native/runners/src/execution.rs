//! Runs one job, and passes its events to the tally as they come.

use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::Path,
    process::Stdio,
    thread,
    time::Duration,
};

use patchbay_process::Tree;
use tokio::{
    process::Command,
    sync::mpsc,
    time::{Instant, MissedTickBehavior, interval, sleep_until, timeout_at},
};

use crate::{
    Progress,
    event::Event,
    job::{Job, SCRATCH},
    scratch::Scratch,
    tally::{Ending, Tally},
    text::{Transcript, without_colour},
};

const POLL: Duration = Duration::from_millis(100);
/// Bounds the wait for output that a daemon, started by a test, holds open.
const DRAIN: Duration = Duration::from_secs(2);
const LONGEST_LINE: u64 = 1 << 20;

pub async fn execute(
    mut job: Job,
    is_last: bool,
    deadline: Instant,
    tally: &mut Tally,
    on_progress: &(impl Fn(Progress) + Sync),
) {
    // The folder is declared first, so that it is removed after the processes have been killed.
    let (scratch, mut reported, mut tree, mut lines) = match start(&mut job) {
        Ok(started) => started,
        Err(error) => return tally.fail_to_start(&job, &error),
    };
    tally.begin(&job, is_last);
    let mut parser = job.parser.take();
    let mut output = Transcript::default();
    let mut events = Vec::new();
    let mut read = |line: String, events: &mut Vec<Event>| {
        let line = without_colour(&line);
        if let Some(parser) = &mut parser {
            parser.line(&line, events);
        }
        if parser.is_none() || !line.starts_with('{') {
            output.push(&line);
        }
    };

    let mut poll = interval(POLL);
    poll.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut announced = None;
    let mut announce = |tally: &Tally| {
        let progress = tally.progress();
        if announced.replace(progress.clone()).as_ref() != Some(&progress) {
            on_progress(progress);
        }
    };
    let is_late = loop {
        tokio::select! {
            Some(line) = lines.recv() => read(line, &mut events),
            () = tree.exited() => break false,
            () = sleep_until(deadline) => break true,
            _ = poll.tick() => {
                reported.read(&mut events);
                tally.record(events.drain(..));
                announce(tally);
            }
        }
    };

    // What a runner says about being stopped is no result.
    if is_late {
        reported.read(&mut events);
        lines.close();
    }
    let status = tree.end(Duration::ZERO).await;
    scratch.end_strays();
    let drained = Instant::now() + DRAIN;
    while Instant::now() < drained
        && let Ok(Some(line)) = timeout_at(drained, lines.recv()).await
    {
        read(line, &mut events);
    }
    if !is_late {
        reported.read(&mut events);
    }
    if let Some(parser) = &mut parser {
        parser.end(is_late, &mut events);
    }
    tally.record(events.drain(..));
    tally.end(if is_late { Ending::TimedOut } else { Ending::Exited(status) }, output.text());
    announce(tally);
}

fn start(job: &mut Job) -> io::Result<(Scratch, EventFile, Tree, mpsc::Receiver<String>)> {
    let scratch = Scratch::create()?;
    if let Some(parser) = &mut job.parser {
        parser.begin(scratch.path());
    }
    for (name, content) in &job.files {
        fs::write(scratch.path().join(name), content)?;
    }
    let reported = EventFile::create(&scratch.path().join("events"))?;
    let folder = scratch.path_with_slashes();
    let placed = |argument: &OsString| match argument.to_str() {
        Some(text) => text.replace(SCRATCH, &folder).into(),
        None => argument.clone(),
    };

    // One pipe for both streams keeps their order, on which reading cargo depends.
    let (reader, writer) = io::pipe()?;
    let mut command = Command::new(&job.program);
    command.args(job.arguments.iter().map(placed)).current_dir(&job.folder);
    command.env_clear().envs(job.environment.iter().map(|(name, value)| (name, placed(value))));
    command.env("PWD", &job.folder).stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    scratch.mark(&mut command);
    let tree = Tree::spawn(command, true)?;

    let (sender, lines) = mpsc::channel(256);
    thread::Builder::new().name("test-output".into()).spawn(move || {
        let mut reader = BufReader::new(reader);
        let mut bytes = Vec::new();
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut bytes).is_ok_and(|count| count > 0) {
            let line = String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned();
            if sender.blocking_send(line).is_err() {
                break;
            }
            bytes.clear();
        }
    })?;
    Ok((scratch, reported, tree, lines))
}

/// Where a reporter appends its events, apart from whatever the tests print.
struct EventFile {
    file: File,
    unread: Vec<u8>,
}

impl EventFile {
    fn create(path: &Path) -> io::Result<Self> {
        fs::write(path, "")?;
        Ok(Self { file: File::open(path)?, unread: Vec::new() })
    }

    fn read(&mut self, events: &mut Vec<Event>) {
        // After a failed read the runner seems to have crashed, and is reported so.
        let _ = self.file.read_to_end(&mut self.unread);
        let Some(end) = self.unread.iter().rposition(|byte| *byte == b'\n') else { return };
        let complete: Vec<u8> = self.unread.drain(..=end).collect();
        events.extend(String::from_utf8_lossy(&complete).lines().map(|line| {
            serde_json::from_str(line).unwrap_or_else(|error| Event::Problem {
                reason: format!("A result could not be read: {error}."),
                fix: "Run the command by hand to see it.".to_owned(),
            })
        }));
    }
}
