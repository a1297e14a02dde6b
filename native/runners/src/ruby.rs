//! Jobs for RSpec and minitest. Neither comes with a format that others read, so each has a reporter.

use std::{collections::BTreeMap, path::Path};

use serde_json::json;

use crate::{
    discovery::Candidate,
    job::{Job, Naming, Plan, SCRATCH, Wanted, Workspace, batches, distinct, relative},
    text::{pattern, read},
    variables::{append_folder, append_options},
};

const MANIFESTS: [&str; 3] = ["Gemfile", ".rspec", "Rakefile"];
const SOURCES: [(&str, &str); 3] = [
    ("patchbay_events.rb", include_str!("../reporters/patchbay_events.rb")),
    ("patchbay_minitest.rb", include_str!("../reporters/patchbay_minitest.rb")),
    ("patchbay_rspec.rb", include_str!("../reporters/patchbay_rspec.rb")),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Start {
    Rspec,
    /// minitest, through `bin/rails test`.
    Rails,
    /// minitest, through `rake test`, which knows what to load first.
    Rake,
    /// minitest, by loading the files.
    Ruby,
}

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut projects: BTreeMap<(&Path, Start), Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        let is_project = |folder: &&Path| MANIFESTS.iter().any(|name| folder.join(name).is_file());
        let folder = workspace.folders_above(&candidate.file).find(is_project).unwrap_or(&workspace.root);
        projects.entry((folder, start_of(&candidate.file, folder))).or_default().push(candidate);
    }
    for ((folder, start), candidates) in projects {
        let is_all = |it: &&Candidate| it.wanted.name.is_none() && folder.starts_with(&it.wanted.path);
        let finds_files = start == Start::Rake || start != Start::Ruby && candidates.iter().any(is_all);
        let length = |it: &&Candidate| if finds_files { 0 } else { it.file.as_os_str().len() };
        for batch in if finds_files { vec![candidates] } else { batches(candidates, length) } {
            let wanted = distinct(batch.iter().map(|it| without_interpolation(it.wanted.within(folder))));
            let files =
                batch.iter().filter(|_| !finds_files).map(|it| format!("./{}", relative(&it.file, folder)));
            match job(workspace, folder, start, distinct(files)) {
                Ok(mut job) => {
                    select(&mut job, wanted);
                    plan.jobs.push(job);
                }
                Err(program) => {
                    let place = relative(folder, &workspace.root);
                    let reason = format!("The tests in `{place}` need {program}, which is not on the PATH.");
                    plan.obstruct(&wanted, reason, "Install it.");
                }
            }
        }
    }
}

fn start_of(file: &Path, folder: &Path) -> Start {
    let text = |name: &str| read(&folder.join(name)).unwrap_or_default();
    // minitest has specs too.
    let is_minitest = || {
        let helpers =
            read(file).unwrap_or_default() + &text("spec/spec_helper.rb") + &text("test/test_helper.rb");
        !folder.join(".rspec").exists() && helpers.contains("minitest/")
    };
    if file.to_string_lossy().ends_with("_spec.rb") && !is_minitest() {
        Start::Rspec
    } else if folder.join("bin/rails").is_file() {
        Start::Rails
    } else if pattern!(r#"TestTask\.(new|create)\b[ (]*(:test\b|["']test["']|do\b|\{|\)|\r?\n)"#)
        .is_match(&text("Rakefile"))
    {
        Start::Rake
    } else {
        Start::Ruby
    }
}

/// A title such as `"adds #{n}"` is known only when it runs, so it stands for its file.
fn without_interpolation(wanted: Wanted) -> Wanted {
    Wanted { name: wanted.name.filter(|name| !name.contains("#{")), ..wanted }
}

/// Fails with the name of a program that is missing.
fn job(workspace: &Workspace, folder: &Path, start: Start, files: Vec<String>) -> Result<Job, &'static str> {
    let mut words = match start {
        Start::Rspec => vec!["rspec"],
        Start::Rails => vec!["ruby", "bin/rails", "test"],
        Start::Rake => vec!["rake", "test"],
        Start::Ruby => vec!["ruby", "-Ilib", "-Itest", "-Ispec"],
    };
    let has_gemfile =
        folder.ancestors().any(|it| it.starts_with(&workspace.root) && it.join("Gemfile").is_file());
    if has_gemfile && start != Start::Rails {
        words.splice(..0, ["bundle", "exec"]);
    }
    let program = workspace.program(words[0]).ok_or(words[0])?;
    let runner = if start == Start::Rspec { "rspec" } else { "minitest" };
    let mut job = Job::new(runner, folder, &program, workspace, Naming::Qualified("."));
    job.named_in_recipes = Some(pattern!(r"\brspec\b|\b(rake|rails)\s+(test|spec)\b"));
    job.show([words[0]]);
    job.pass_and_show(words[1..].iter().copied());
    let arguments = &workspace.extras.arguments;
    if start == Start::Rspec {
        job.pass(["--require", &format!("{SCRATCH}/patchbay_rspec.rb"), "--no-color"]);
    } else {
        job.script = Some(format!("`{}` in `{}`", words.join(" "), relative(folder, &workspace.root)));
        load_into_every_ruby(&mut job, "patchbay_minitest");
    }
    if start == Start::Ruby {
        job.pass_and_show(["-e", &format!("ARGV.shift({}).each {{ |file| require file }}", files.len())]);
    }
    job.pass_and_show(files);
    if start != Start::Rake {
        job.pass_and_show(arguments);
    } else if !arguments.is_empty() {
        let options = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
        job.pass_and_show([format!("TESTOPTS={options}")]);
    }
    Ok(job)
}

/// RUBYOPT cannot hold a path with a space, so the folder goes on the load path.
fn load_into_every_ruby(job: &mut Job, feature: &str) {
    append_folder(&mut job.environment, "RUBYLIB", SCRATCH);
    append_options(&mut job.environment, "RUBYOPT", &format!("-r{feature}"));
    // Spring would run the tests in a server that has none of these variables.
    job.set("DISABLE_SPRING", "1");
}

fn select(job: &mut Job, wanted: Vec<Wanted>) {
    let request: Vec<_> = wanted.iter().map(|it| json!([it.path.to_string_lossy(), it.name])).collect();
    job.files.extend(SOURCES.map(|(name, source)| (name, source.to_owned())));
    job.files.push(("request.json", json!({"wanted": request}).to_string()));
    job.wanted = wanted;
}
