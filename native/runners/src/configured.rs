//! Jobs for the commands in `tests` of the config. Within its folder, such a command replaces every runner.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    classes::Sources,
    commands::ConfiguredCommand,
    job::{Job, Naming, Plan, Wanted, Workspace, distinct, relative},
    results::{ReportFiles, TapOutput},
};

const FILES: &str = "{files}";

pub fn plan(
    workspace: &Workspace,
    commands: &[ConfiguredCommand],
    requests: &BTreeMap<PathBuf, Vec<Wanted>>,
    plan: &mut Plan,
) {
    for command in commands {
        let Some(wanted) = requests.get(&command.folder) else { continue };
        let folder: PathBuf = workspace.root.join(&command.folder).components().collect();
        let place = relative(&folder, &workspace.root);
        // No other runner stands in, since the command may be what keeps the tests off real data.
        if let Some(approval) = &command.approve_with {
            let reason =
                format!("The command for `{place}` in `tests` is the repository's, and is not approved.");
            plan.obstruct(wanted, reason, &format!("Ask the user to review it with `{approval}`."));
            continue;
        }
        let is_whole = wanted.iter().any(|it| folder.starts_with(&it.path));
        let takes_files = command.command.contains(FILES);
        // The prefix keeps a file's name from being read as an option.
        let files =
            wanted.iter().filter(|_| !is_whole).map(|it| format!("./{}", relative(&it.path, &folder)));
        let line = command_line(&command.command, &distinct(files), &workspace.extras.arguments);
        let Some(mut job) = job(workspace, &folder, &line) else {
            let reason =
                format!("The command for `{place}` in `tests` needs `sh`, which is not on the PATH.");
            plan.obstruct(
                wanted,
                reason,
                "Install one, as Git for Windows does, or give a plain program with its arguments.",
            );
            continue;
        };
        for (name, value) in command.env.iter().chain(&workspace.extras.variables) {
            job.set(name, value);
        }
        if !is_whole && !takes_files {
            let reason = format!("The command for `{place}` ran all of its tests.");
            plan.obstruct([], reason, "To run fewer, put {files} in it.");
        } else if wanted.iter().any(|it| it.name.is_some()) {
            plan.obstruct(
                [],
                format!("The command for `{place}` ran whole files."),
                "To run fewer, give its filter in `args`.",
            );
        }
        job.parser = Some(match &command.report {
            Some(glob) => {
                Box::new(ReportFiles::new(vec![(folder.clone(), glob.clone())], Sources::new(&folder, &[])))
            }
            None => Box::new(TapOutput::default()),
        });
        job.wanted.clone_from(wanted);
        plan.jobs.push(job);
    }
}

fn command_line(command: &str, files: &[String], arguments: &[String]) -> String {
    let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    format!("{} {}", command.trim().replace(FILES, &quoted(files)), quoted(arguments)).trim_end().to_owned()
}

fn job(workspace: &Workspace, folder: &Path, line: &str) -> Option<Job> {
    let words = shlex::split(line).unwrap_or_default();
    let shell = if cfg!(unix) { Some(PathBuf::from("/bin/sh")) } else { workspace.program("sh") };
    let (program, arguments) = match shell {
        Some(shell) => (shell, vec!["-c".to_owned(), line.to_owned()]),
        None => {
            let (program, arguments) = words.split_first()?;
            let found =
                patchbay_process::programs(program, &workspace.environment, folder).into_iter().next();
            (found?, arguments.to_vec())
        }
    };
    let mut job = Job::new("configured", folder, &program, workspace, Naming::ByRunner);
    job.pass(arguments);
    if line.contains(['&', '|', ';', '<', '>', '$', '*', '`']) {
        job.show(["sh", "-c", line]);
    } else {
        job.show(words);
    }
    Some(job)
}
