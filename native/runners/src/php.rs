//! Jobs for PHPUnit.

use std::{collections::BTreeMap, path::Path};

use crate::{
    classes::{Selector, Sources, batches_of},
    discovery::Candidate,
    job::{Job, Naming, Plan, SCRATCH, Workspace, relative},
    report::HOW_TO_CONFIGURE,
    results::ReportFiles,
    text::{escaped, pattern},
};

const CONFIGS: [&str; 3] = ["phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist"];

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut projects: BTreeMap<&Path, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        let above = || workspace.folders_above(&candidate.file);
        let folder = above()
            .find(|it| has_config(it))
            .or_else(|| above().find(|it| it.join("composer.json").is_file()));
        projects.entry(folder.unwrap_or(&workspace.root)).or_default().push(candidate);
    }
    for (folder, candidates) in projects {
        let wanted = candidates.iter().map(|it| &it.wanted);
        let place = relative(folder, &workspace.root);
        if folder.join("vendor/bin/pest").is_file() {
            plan.obstruct(
                wanted,
                format!("The tests in `{place}` are Pest's, which Patchbay does not know."),
                HOW_TO_CONFIGURE,
            );
            continue;
        }
        for batch in batches_of(folder, &candidates) {
            let Some(mut job) = job(workspace, folder) else {
                let reason = format!("PHP or PHPUnit is not installed for the tests in `{place}`.");
                plan.obstruct(&batch.wanted, reason, "Install PHP, and run `composer install`.");
                continue;
            };
            job.named_in_recipes = Some(pattern!(r"\bphpunit\b"));
            job.pass([
                "--colors=never",
                "--do-not-cache-result",
                "--log-junit",
                &format!("{SCRATCH}/junit.xml"),
            ]);
            if !batch.selectors.is_empty() {
                let filters: Vec<_> = batch.selectors.iter().map(filter).collect();
                job.pass_and_show(["--no-coverage", "--filter", &format!("/^({})/", filters.join("|"))]);
            }
            job.pass_and_show(&workspace.extras.arguments);
            // With a config, the filter narrows the suites that it lists.
            if !has_config(folder) {
                let holds_all =
                    |it: &&Path| batch.candidates.iter().all(|candidate| candidate.file.starts_with(it));
                let tests = batch.candidates[0].file.ancestors().find(holds_all).unwrap_or(folder);
                job.pass_and_show([format!("./{}", relative(tests, folder))]);
            }
            job.parser =
                Some(Box::new(ReportFiles::in_scratch("junit.xml", Sources::new(folder, &batch.candidates))));
            job.wanted = batch.wanted;
            plan.jobs.push(job);
        }
    }
}

fn has_config(folder: &Path) -> bool {
    CONFIGS.iter().any(|name| folder.join(name).is_file())
}

/// Starts the PHPUnit that Composer has installed, or else the one on the PATH.
fn job(workspace: &Workspace, folder: &Path) -> Option<Job> {
    let above = folder.ancestors().take_while(|it| it.starts_with(&workspace.root));
    let installed = above.map(|it| it.join("vendor/bin/phpunit")).find(|it| it.is_file());
    let program = workspace.program(if installed.is_some() { "php" } else { "phpunit" })?;
    let mut job = Job::new("phpunit", folder, &program, workspace, Naming::ByRunner);
    job.show([installed.as_ref().map_or("phpunit".to_owned(), |script| relative(script, folder))]);
    job.pass(installed);
    Some(job)
}

fn filter(Selector { class, method }: &Selector) -> String {
    let class = escaped(&class.replace('.', "\\"));
    match method {
        // A test with a data provider has the set's name after its own.
        Some(method) => format!(r"{class}::{}\b", escaped(method).replace('/', r"\/")),
        None => format!("{class}::"),
    }
}
