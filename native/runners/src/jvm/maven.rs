//! Jobs for `mvn test`, whose results are Surefire's reports.

use std::path::Path;

use super::wrapper::Wrapper;
use crate::{
    classes::{Selector, Sources, batches_of},
    discovery::{Candidate, own_files},
    job::{Job, Naming, Workspace, distinct, relative},
    results::ReportFiles,
    text::{pattern, read},
};

const POM: &str = "pom.xml";
const WRAPPER: Wrapper = Wrapper {
    program: "mvn",
    script: "mvnw",
    windows_extension: "cmd",
    properties: ".mvn/wrapper/maven-wrapper.properties",
    home_variable: "MAVEN_USER_HOME",
    default_home: ".m2",
};

/// The outermost project that has the nearest one among its modules. Only from there are sibling modules built.
pub fn build_root<'a>(above: &[&'a Path]) -> Option<&'a Path> {
    let mut projects = above.iter().copied().filter(|folder| folder.join(POM).is_file());
    let mut root = projects.next()?;
    for outer in projects {
        let pom = read(&outer.join(POM)).unwrap_or_default();
        let mut modules =
            pattern!(r"<(?:module|subproject)>\s*([^<]*?)(?:/|/pom\.xml)?\s*<").captures_iter(&pom);
        if modules.any(|module| outer.join(&module[1]) == root) {
            root = outer;
        }
    }
    Some(root)
}

pub fn jobs(
    workspace: &Workspace,
    folder: &Path,
    candidates: &[&Candidate],
) -> Result<Vec<Job>, (String, String)> {
    let (program, name) = WRAPPER.choose(workspace, folder)?;
    let poms = own_files(folder).filter(|file| file.ends_with(POM));
    let reports: Vec<_> =
        poms.map(|pom| (pom.with_file_name("target"), "surefire-reports/TEST-*.xml".to_owned())).collect();
    let mut jobs = Vec::new();
    for batch in batches_of(folder, candidates) {
        let mut job = Job::new("maven", folder, &program, workspace, Naming::ByRunner);
        job.named_in_recipes = Some(pattern!(r"(\bmvnw?|\$[({]MVN[)}])\s.*\b(test|verify)\b"));
        job.show([&name]);
        // A module's failures must not keep the modules after it from being tested.
        job.pass([
            "--batch-mode",
            "--quiet",
            "--offline",
            "--fail-at-end",
            "-Dmaven.test.failure.ignore=true",
        ]);
        job.pass(["-DtrimStackTrace=false"]);
        job.pass_and_show(["test"]);
        if !batch.selectors.is_empty() {
            let module_of = |it: &&Candidate| {
                it.file.ancestors().find(|it| it.join(POM).is_file()).map(|it| relative(it, folder))
            };
            let modules = distinct(batch.candidates.iter().filter_map(module_of));
            if modules != ["."] {
                job.pass_and_show(["--also-make", "--projects", &modules.join(",")]);
            }
            let patterns: Vec<_> = batch.selectors.iter().map(test_pattern).collect();
            job.pass_and_show([format!("-Dtest={}", patterns.join(","))]);
            job.pass(["-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]);
        }
        job.pass_and_show(&workspace.extras.arguments);
        let results = ReportFiles::new(reports.clone(), Sources::new(folder, &batch.candidates));
        // With failures ignored, Surefire only mentions a JVM that has crashed.
        let build_failure =
            pattern!(r"^\[ERROR\] .*(Failed to execute goal|\[Help 1\])|The forked VM terminated");
        job.parser = Some(Box::new(results.with_build_failure(build_failure)));
        job.wanted = batch.wanted;
        jobs.push(job);
    }
    Ok(jobs)
}

fn test_pattern(Selector { class, method }: &Selector) -> String {
    match method {
        // JUnit 4 names each set of parameters in brackets.
        Some(method) => format!("{class}#{method}+{method}[*]"),
        None => format!("{class},{class}$*"),
    }
}
