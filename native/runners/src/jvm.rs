//! Sorts the tests of Java, Kotlin and Groovy into builds, for Maven or Gradle.

mod gradle;
mod maven;
mod wrapper;

use std::{collections::BTreeMap, path::Path};

use crate::{
    discovery::Candidate,
    job::{Plan, Workspace, relative},
    report::HOW_TO_CONFIGURE,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BuildTool {
    Maven,
    Gradle,
}

pub fn plan(workspace: &Workspace, candidates: &[Candidate], plan: &mut Plan) {
    let mut builds: BTreeMap<(&Path, BuildTool), Vec<&Candidate>> = BTreeMap::new();
    let mut without_build = Vec::new();
    for candidate in candidates {
        let above: Vec<_> = workspace.folders_above(&candidate.file).collect();
        let of_maven = || maven::build_root(&above).map(|root| (root, BuildTool::Maven));
        let of_gradle = || gradle::build_root(&above).map(|root| (root, BuildTool::Gradle));
        match of_maven().or_else(of_gradle) {
            Some(build) => builds.entry(build).or_default().push(candidate),
            None => without_build.push(candidate),
        }
    }
    if let Some(first) = without_build.first() {
        let example = relative(&first.file, &workspace.root);
        let reason =
            format!("Tests such as {example} are in no Maven or Gradle build, so their runner is not known.");
        plan.obstruct(without_build.iter().map(|it| &it.wanted), reason, HOW_TO_CONFIGURE);
    }
    for ((folder, tool), candidates) in builds {
        let jobs = match tool {
            BuildTool::Maven => maven::jobs(workspace, folder, &candidates),
            BuildTool::Gradle => gradle::jobs(workspace, folder, &candidates),
        };
        match jobs {
            Ok(jobs) => plan.jobs.extend(jobs),
            Err((reason, fix)) => plan.obstruct(candidates.iter().map(|it| &it.wanted), reason, &fix),
        }
    }
}
