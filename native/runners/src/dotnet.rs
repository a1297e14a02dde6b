//! Jobs for `dotnet test`, one for each project that has tests.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use crate::{
    classes::{Selector, Sources, batches_of},
    discovery::Candidate,
    job::{Job, Naming, Plan, SCRATCH, Workspace, relative},
    report::HOW_TO_CONFIGURE,
    results::ReportFiles,
    text::{pattern, read},
};

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut projects: BTreeMap<Option<PathBuf>, Vec<&Candidate>> = BTreeMap::new();
    for candidate in candidates {
        projects
            .entry(workspace.folders_above(&candidate.file).find_map(project_in))
            .or_default()
            .push(candidate);
    }
    for (project, candidates) in projects {
        let wanted = candidates.iter().map(|it| &it.wanted);
        let example = relative(&candidates[0].file, &workspace.root);
        let Some(project) = project else {
            let reason =
                format!("Tests such as {example} are in no .NET project, so their runner is not known.");
            plan.obstruct(wanted, reason, HOW_TO_CONFIGURE);
            continue;
        };
        let Some(dotnet) = workspace.program("dotnet") else {
            plan.obstruct(wanted, "dotnet is not on the PATH.".to_owned(), "Install the .NET SDK.");
            continue;
        };
        if uses_testing_platform(&project) {
            let reason = format!(
                "Tests such as {example} use Microsoft.Testing.Platform, whose options depend on its extensions."
            );
            plan.obstruct(wanted, reason, HOW_TO_CONFIGURE);
            continue;
        }
        let folder = project.parent().unwrap_or(&workspace.root);
        for batch in batches_of(folder, &candidates) {
            let mut job = Job::new("dotnet", folder, &dotnet, workspace, Naming::ByRunner);
            job.named_in_recipes = Some(pattern!(r"\bdotnet\s+test\b"));
            job.set("DOTNET_NOLOGO", "1");
            job.set("DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE", "1");
            job.set("DOTNET_CLI_UI_LANGUAGE", "en");
            job.set("MSBUILDDISABLENODEREUSE", "1");
            job.show(["dotnet"]);
            job.pass_and_show(["test".to_owned(), format!("./{}", relative(&project, folder))]);
            job.pass(["--no-restore", "--logger", "trx", "--results-directory", SCRATCH]);
            if !batch.selectors.is_empty() {
                let filters: Vec<_> = batch.selectors.iter().map(filter).collect();
                job.pass_and_show(["--filter", &filters.join("|")]);
            }
            job.pass_and_show(&workspace.extras.arguments);
            let results = ReportFiles::in_scratch("*.trx", Sources::new(folder, &batch.candidates));
            job.parser =
                Some(Box::new(results.with_build_failure(pattern!(r": error [A-Z]|^Test Run Aborted"))));
            job.wanted = batch.wanted;
            plan.jobs.push(job);
        }
    }
}

fn project_in(folder: &Path) -> Option<PathBuf> {
    let files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
    files.filter(|file| file.extension().is_some_and(|it| it == "csproj" || it == "fsproj")).min()
}

fn uses_testing_platform(project: &Path) -> bool {
    let settings = project.ancestors().find_map(|folder| read(&folder.join("global.json")));
    settings.is_some_and(|it| it.contains("Microsoft.Testing.Platform"))
}

fn filter(Selector { class, method }: &Selector) -> String {
    let class = class.replace('$', "+");
    match method {
        // NUnit's names end in their parameters.
        Some(method) => format!(r"FullyQualifiedName={class}.{method}|FullyQualifiedName~{class}.{method}\("),
        None => format!("FullyQualifiedName~{class}.|FullyQualifiedName~{class}+"),
    }
}
