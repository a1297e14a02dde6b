//! What a project's own test recipe sets up around a runner that Patchbay starts.
//!
//! Started directly, `DATABASE_URL=test pytest` from a Makefile would lose what keeps its tests off the
//! development database. So variables with plain values are taken over. If the recipe gets them in any other
//! way, or sets some for a command that cannot be made out, the tests are not run.

mod files;

use std::collections::BTreeMap;

use regex::Regex;

use crate::{
    job::{Job, Plan, Workspace, relative},
    text::pattern,
    variables::set_or_add,
};

type Variables = BTreeMap<String, String>;

/// Gives each job its recipes' variables, or takes it out of the plan.
pub fn apply(workspace: &Workspace, plan: &mut Plan) {
    for mut job in std::mem::take(&mut plan.jobs) {
        match follow(workspace, &mut job) {
            Ok(()) => plan.jobs.push(job),
            Err(reason) => plan.obstruct(&job.wanted, reason, "Run that in a terminal."),
        }
    }
}

/// Whether a command sets or loads variables.
pub fn sets_up(command: &str) -> bool {
    loader().is_match(command) || assignment().is_match(command)
}

fn follow(workspace: &Workspace, job: &mut Job) -> Result<(), String> {
    let Some(runner) = job.named_in_recipes else { return Ok(()) };
    let mut variables = Variables::new();
    for folder in job.folder.ancestors().take_while(|folder| folder.starts_with(&workspace.root)) {
        for recipe in files::recipes_in(folder, job.script.is_none()) {
            let found = variables_of(&recipe.lines, runner).map_err(|part| {
                format!(
                    "The tests were not run: {} in `{}` sets them up with `{part}`, and without that they might use the wrong data.",
                    recipe.command,
                    relative(folder, &workspace.root)
                )
            })?;
            // The nearest recipe has the last word, as it would when an outer one calls it.
            for (name, value) in found {
                variables.entry(name).or_insert(value);
            }
        }
    }
    variables.retain(|name, _| !workspace.extras.variables.contains_key(name));
    // The values may be secret.
    job.words.splice(..0, variables.keys().map(|name| format!("{name}=…")));
    for (name, value) in variables {
        set_or_add(&mut job.environment, &name, &value);
    }
    Ok(())
}

fn loader() -> &'static Regex {
    pattern!(
        r"\b(dotenvx?|env-cmd|direnv|doppler)\b\S*|--env-file\S*|\b(env|export)\s+(\$\(|`)\S*|(^|[;&]\s*)(source|\.|-?include)\s+\S*\benv(\.\S+)?(\s|;|$)"
    )
}

fn assignment() -> &'static Regex {
    pattern!(r#"(?:^|\s)([A-Z_][A-Z0-9_]*)=("[^"]*"|'[^']*'|\S*)"#)
}

/// The variables that the commands in `lines` give the runner. Fails with what cannot be followed.
fn variables_of(lines: &[String], runner: &Regex) -> Result<Variables, String> {
    let talk = pattern!(
        r"^(echo|printf)\b|\b(pip3?|uv|poetry|npm|go|cargo)\s.*\b(install|add)\b|^(which|command -v)\b"
    );
    let other_runner = pattern!(
        r"\b(pytest|unittest|jest|vitest|mocha|rspec|phpunit)\b|\s--test\b|\b(go|cargo|manage\.py)\s+test\b"
    );
    let commands = lines.iter().flat_map(|line| pattern!("&&|;|\\|\\|").split(line)).map(str::trim);

    let mut exported = Setup::default();
    let mut given: Option<Variables> = None;
    // Set for a command that is neither this runner nor another, and may be a wrapper around it.
    let mut unexplained = None;
    for command in commands.filter(|command| !talk.is_match(command)) {
        let Some(found) = runner.find(command) else {
            let is_export = pattern!(r"(^|\s)(export|source|\.|-?include|set)\s|^dotenv$").is_match(command);
            if is_export {
                exported.add(command, false);
            } else if other_runner.is_match(command) {
                given.get_or_insert_default();
            } else {
                let mut own = exported.clone();
                own.add(command, false);
                let names_data = own.variables.iter().find(|(name, _)| names_data(name));
                unexplained =
                    unexplained.or(own.obstacle.clone()).or(names_data.map(|(name, _)| format!("{name}=…")));
            }
            continue;
        };
        let before = &command[..found.start()];
        if let Some(container) = pattern!(r"\b(docker|podman)\b.*\b(run|exec)\b").find(before) {
            return Err(container.as_str().to_owned());
        }
        let mut own = exported.clone();
        own.add(before, true);
        if let Some(obstacle) = own.obstacle {
            return Err(obstacle);
        }
        for (name, value) in own.variables {
            let earlier = given.get_or_insert_default().insert(name.clone(), value.clone());
            if earlier.is_some_and(|earlier| earlier != value) && names_data(&name) {
                return Err(format!("several values of {name}"));
            }
        }
        given.get_or_insert_default();
    }
    match (given, unexplained) {
        (None, Some(part)) => Err(part),
        (given, _) => Ok(given.unwrap_or_default()),
    }
}

#[derive(Clone, Default)]
struct Setup {
    variables: Variables,
    /// The first part that cannot be followed.
    obstacle: Option<String>,
}

impl Setup {
    /// Files export much to all their recipes, most of it for builds. What stands at the runner is for the tests.
    fn add(&mut self, command: &str, is_at_runner: bool) {
        if let Some(found) = loader().find(command) {
            self.obstacle.get_or_insert(found.as_str().trim().to_owned());
        }
        for found in assignment().captures_iter(command) {
            let (name, value) = (&found[1], found[2].trim_matches(['"', '\'']));
            if !value.contains(['$', '`']) && !value.contains("{{") {
                self.variables.insert(name.to_owned(), value.to_owned());
            } else if names_data(name) || is_at_runner && !steers_toolchain(name) {
                self.obstacle.get_or_insert(format!("{name}={value}"));
            }
        }
    }
}

fn names_data(variable: &str) -> bool {
    pattern!("DATABASE|(^|_)(DB|DSN|URL|URI|ENV|SETTINGS|HOST)(_|$)|^PG").is_match(variable)
        && variable != "VIRTUAL_ENV"
}

/// Tests are as safe without these.
fn steers_toolchain(variable: &str) -> bool {
    pattern!(r"^(PATH|PYTHON\w*|GO[A-Z0-9]+|CGO_\w+|CARGO_\w+|RUST\w*|COVERAGE_\w+|LLVM_\w+|NODE_OPTIONS|TERM|SHELL)$")
        .is_match(variable)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` is the file `name`, beside a script and a `package.json` that it may call.
    fn check(name: &str, text: &str) -> Result<String, String> {
        let folder = tempfile::tempdir().unwrap();
        let scripts = r#"{"scripts": {"py": "DB=test pytest"}}"#;
        for (name, text) in
            [("run.sh", "#!/bin/sh\nexport DB=test\npytest\n"), ("package.json", scripts), (name, text)]
        {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let mut words = Vec::new();
        for recipe in files::recipes_in(folder.path(), true) {
            let variables = variables_of(&recipe.lines, pattern!(r"\bpytest\b"))?;
            words.extend(variables.iter().map(|(name, value)| format!("{name}={value}")));
        }
        Ok(words.join(" "))
    }

    #[test]
    fn plain_variables_are_taken_over() {
        for (makefile, variables) in [
            ("test:\n\tpytest -k A=1\n", ""),
            ("lint:\n\tA=1 ruff\ntest: lint\n\t@DB=test \\\r\n\t  B='x y' uv run pytest\n", "B=x y DB=test"),
            ("export A := 1\ntest: export DB = test\ntest:\n\tB=2 seed\n\tpytest\n", "A=1 DB=test"),
            ("test:\n\tA=1 seed && export B=2 DB=test && pytest\n", "B=2 DB=test"),
            ("export TAG = $(shell git tag)\ntest:\n\tPYTHONPATH=$(PWD) pytest\n", ""),
            ("test:\n\tdocker compose exec db seed\n\tpytest\n", ""),
            (
                "test: unit\nunit:\n\t@echo Running pytest\n\tpip install pytest\n\tDB=test pytest\n",
                "DB=test",
            ),
            ("RUN = python -m pytest\nDB = test\nexport DB\ntest:\n\t$(RUN)\n", "DB=test"),
            ("test:\n\tA=1 $(MAKE) unit\nunit:\n\tsh run.sh\n\t$(MAKE) test\n", "A=1 DB=test"),
            ("test:\n\tnpm run py\n", "DB=test"),
            ("test:\n\tDB=test go test ./...\n", ""),
        ] {
            assert_eq!(check("Makefile", makefile).as_deref(), Ok(variables), "{makefile}");
        }
        for (name, text) in [
            ("justfile", "test *args:\n    . .venv/bin/activate && DB=test pytest {{args}}\n"),
            ("tox.ini", "[testenv]\nsetenv =\n  DB = test\n  X = {toxinidir}\ncommands = pytest\n[other]\n"),
            ("pyproject.toml", "[tool.poe.tasks]\ntest = \"DB=test pytest\"\n"),
        ] {
            assert_eq!(check(name, text).as_deref(), Ok("DB=test"), "{name}");
        }
    }

    #[test]
    fn other_ways_to_set_variables_are_refused() {
        for (makefile, part) in [
            ("test:\n\tDB=$(TEST_DB) pytest\n", "DB=$(TEST_DB)"),
            ("test:\n\tdotenv -f .env.test run pytest\n", "dotenv"),
            ("test:\n\tset -a; . ./.env.test; pytest\n", ". ./.env.test"),
            ("test:\n\tuv run --env-file=.env.test pytest\n", "--env-file=.env.test"),
            ("test:\n\tdocker compose run web pytest\n", "docker compose run"),
            ("export DATABASE_URL = $(TEST)\ntest:\n\tpytest\n", "DATABASE_URL=$(TEST)"),
            ("test:\n\tDB=test ./wrapper\n", "DB=…"),
            ("test:\n\tDB=a pytest a\n\tDB=b pytest b\n", "several values of DB"),
        ] {
            assert_eq!(check("Makefile", makefile), Err(part.to_owned()), "{makefile}");
        }
    }
}
