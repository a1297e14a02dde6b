//! Jobs for `gradle test`. An init script has every test task run, and write its reports to the temporary folder.

use std::path::Path;

use super::wrapper::Wrapper;
use crate::{
    classes::{Selector, Sources, batches_of},
    discovery::Candidate,
    job::{Job, Naming, SCRATCH, Workspace},
    results::ReportFiles,
    text::pattern,
};

const INIT_SCRIPT: &str = include_str!("../../reporters/patchbay.gradle");
const WRAPPER: Wrapper = Wrapper {
    program: "gradle",
    script: "gradlew",
    windows_extension: "bat",
    properties: "gradle/wrapper/gradle-wrapper.properties",
    home_variable: "GRADLE_USER_HOME",
    default_home: ".gradle",
};

/// The nearest folder with settings, or else with a build script.
pub fn build_root<'a>(above: &[&'a Path]) -> Option<&'a Path> {
    let nearest_with = |stem: &str| {
        let names = [format!("{stem}.gradle"), format!("{stem}.gradle.kts")];
        above.iter().copied().find(|folder| names.iter().any(|name| folder.join(name).is_file()))
    };
    nearest_with("settings").or_else(|| nearest_with("build"))
}

pub fn jobs(
    workspace: &Workspace,
    folder: &Path,
    candidates: &[&Candidate],
) -> Result<Vec<Job>, (String, String)> {
    let (program, name) = WRAPPER.choose(workspace, folder)?;
    let mut jobs = Vec::new();
    for batch in batches_of(folder, candidates) {
        let mut job = Job::new("gradle", folder, &program, workspace, Naming::ByRunner);
        job.named_in_recipes = Some(pattern!(r"(\bgradlew?|\$[({]GRADLEW?[)}])\s.*\b(test|check)\b"));
        job.files.push(("patchbay.gradle", INIT_SCRIPT.to_owned()));
        job.show([&name]);
        // In a daemon the tests would be out of reach of a cancellation.
        job.pass(["--quiet", "--console=plain", "--offline", "--continue", "--no-daemon"]);
        job.pass(["--init-script".to_owned(), format!("{SCRATCH}/patchbay.gradle")]);
        job.pass_and_show(["test"]);
        job.pass_and_show(batch.selectors.iter().flat_map(filters));
        job.pass_and_show(&workspace.extras.arguments);
        let results =
            ReportFiles::in_scratch("reports/**/TEST-*.xml", Sources::new(folder, &batch.candidates));
        job.parser = Some(Box::new(results.with_build_failure(pattern!("^FAILURE: "))));
        job.wanted = batch.wanted;
        jobs.push(job);
    }
    Ok(jobs)
}

fn filters(Selector { class, method }: &Selector) -> Vec<String> {
    match method {
        Some(method) => vec![format!("--tests={class}.{method}")],
        None => vec![format!("--tests={class}"), format!("--tests={class}$*")],
    }
}
