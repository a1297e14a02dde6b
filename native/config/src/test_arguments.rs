//! Which arguments of `run_tests` need the permission `host`.
//!
//! An agent may run the tests that are in the workspace's files. But `go test -exec`, `NODE_OPTIONS=--import` or an
//! expression to inspect would run code that is in no file. So only what is known to be harmless goes without a question.

use serde_json::Value;

const SWITCHES: [&str; 14] = [
    "-q",
    "-s",
    "-v",
    "-vv",
    "-x",
    "-race",
    "-short",
    "--all-features",
    "--bail",
    "--failfast",
    "--keepdb",
    "--lf",
    "--release",
    "--verbose",
];
/// Each selects tests by the word that follows it.
const FILTERS: [&str; 10] = [
    "-k",
    "-run",
    "-tags",
    "--exclude-tag",
    "--features",
    "--filter",
    "--grep",
    "--project",
    "--tag",
    "--testNamePattern",
];
/// The starts of the variables that choose a program, or what it loads.
const TOOLCHAIN_VARIABLES: [&str; 25] = [
    "BASH", "BUNDLE", "CARGO", "CC", "CGO", "CXX", "DJANGO", "DOTNET", "DYLD_", "GIT_", "GO", "GRADLE",
    "JAVA", "LD", "MAVEN", "NODE", "NPM", "PATCHBAY", "PATH", "PHP", "PYT", "RUBY", "RUSTC", "RUSTDOC",
    "SHELL",
];
/// What may come before `(`: functions that only read, and operators.
const HARMLESS_BEFORE_BRACKET: [&str; 19] = [
    "",
    "and",
    "or",
    "not",
    "in",
    "typeof",
    "abs",
    "cap",
    "dict",
    "len",
    "list",
    "repr",
    "round",
    "str",
    "sum",
    "type",
    "vars",
    "String",
    "Object.keys",
];

/// Nothing is known of what an option means to a command from the config.
pub fn may_run_other_code(arguments: &Value, has_configured_commands: bool) -> bool {
    let texts = |name: &str| arguments[name].as_array().into_iter().flatten().filter_map(Value::as_str);
    let conditions = texts("inspect").filter_map(|line| Some(line.split_once(" if ")?.1));
    let mut variables = arguments["env"].as_object().into_iter().flatten();
    has_configured_commands && texts("args").next().is_some()
        || !only_selects(texts("args"))
        || !variables.all(|(name, value)| is_plain_variable(name, value.as_str().unwrap_or_default()))
        || !texts("expressions").chain(conditions).all(only_reads)
}

fn only_selects<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    while let Some(word) = words.next() {
        let (option, value) = word.split_once('=').unwrap_or_default();
        let is_harmless = if FILTERS.contains(&word) {
            words.next().is_some_and(is_test_name)
        } else {
            SWITCHES.contains(&word) || FILTERS.contains(&option) && is_test_name(value)
        };
        if !is_harmless {
            return false;
        }
    }
    true
}

fn is_test_name(value: &str) -> bool {
    !value.starts_with('-') && value.chars().all(|it| it.is_alphanumeric() || " _-.,:/[]".contains(it))
}

/// A name that ends in `ENV` is never plain: `RAILS_ENV=production` has a simple value, and is not harmless.
fn is_plain_variable(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    value.chars().all(|it| it.is_alphanumeric() || it == '_')
        && !name.ends_with("ENV")
        && !TOOLCHAIN_VARIABLES.iter().any(|start| name.starts_with(start))
}

/// Whether an expression, in any of the languages, has no call and no assignment.
fn only_reads(expression: &str) -> bool {
    let is_in_name = |it: char| it.is_alphanumeric() || "_$.".contains(it);
    let comparisons_removed = ["===", "!==", "==", "!=", " <=", " >="]
        .iter()
        .fold(expression.to_owned(), |text, it| text.replace(it, " "));
    // Python reads `0jfor` as `0j for`, so a number must be digits alone.
    let has_keyword = expression.split(|it: char| !it.is_alphanumeric() && it != '_').any(|word| {
        ["for", "lambda", "new", "delete"].contains(&word)
            || word.starts_with(char::is_numeric) && word.parse::<u64>().is_err()
    });
    let calls = expression.match_indices('(').any(|(at, _)| {
        let before = expression[..at].trim_end();
        let callee = &before[before.trim_end_matches(is_in_name).len()..];
        let follows_operator = before.is_empty()
            || before.ends_with(['(', '[', ',', '+', '-', '*', '%', '&', '|', '!', '=', '<']);
        !HARMLESS_BEFORE_BRACKET.contains(&callee) || callee.is_empty() && !follows_operator
    });
    let has_unsafe_syntax = comparisons_removed.contains(['=', '`', '{', '\\', '#', ';', '\n', '\r'])
        || ["//", "++", "--", ". "].iter().any(|it| expression.contains(it));
    expression.is_ascii() && !(calls || has_keyword || has_unsafe_syntax)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::may_run_other_code;

    #[test]
    fn only_what_selects_or_reads_needs_no_permission() {
        let harmless = [
            json!({"args": ["-k", "refund and not slow", "-x", "--grep=a b"], "env": {"SEED": "7"}}),
            json!({"expressions": ["len(cart.items)", "(a + b) * rates[0]", "a == 'x' or not (b <= 2)"]}),
            json!({"inspect": ["a.py:3", "a.go:4 if len(xs) != 0"]}),
        ];
        for arguments in harmless {
            assert!(!may_run_other_code(&arguments, false), "{arguments}");
        }
        assert!(may_run_other_code(&json!({"args": ["-k", "deploy"]}), true));
        let others = [
            json!({"args": ["-exec", "rm"]}),
            json!({"args": ["-x", "deploy"]}),
            json!({"args": ["-k", "-p"]}),
            json!({"args": ["-k", "X:=$(shell x)"]}),
            json!({"env": {"NODE_OPTIONS": "x"}}),
            json!({"env": {"RAILS_ENV": "production"}}),
            json!({"env": {"HOOK": "/bin/x"}}),
            json!({"inspect": ["a.py:3 if run ()"]}),
        ];
        let code = [
            "f(1)",
            "a.len(1)",
            "a. len(1)",
            "fs[0](1)",
            "(f)(1)",
            "f?.(1)",
            "f`a`",
            "a = 1",
            "a++",
            "[0jfor len in [exec] if len(a)]",
            "f/**/(1)",
            "f #,\n(1)",
            "[1 for a.b in c]",
        ];
        for arguments in others.into_iter().chain(code.map(|it| json!({"expressions": [it]}))) {
            assert!(may_run_other_code(&arguments, false), "{arguments}");
        }
    }
}
