//! What code will need, as far as its text tells before it runs.

use std::sync::{Arc, LazyLock};

use patchbay_config::policy::Rule;
use patchbay_hub::{
    registry::{RegisteredTool, Registry},
    router::{Call, Code, Permission},
};
use patchbay_tool::{ErrorCode, Failure, execution::NamedTool};
use regex::Regex;

use crate::scripts::{HOW_TO_GET_A_COMPILER, Scripts};

/// The permissions that a script needs for the tools that it names. Fails if it may not even ask.
pub(super) async fn in_script(
    scripts: &Scripts,
    call: &Call,
    code: &Code,
) -> Result<Vec<Permission>, Failure> {
    let registry = known_tools(call).await;
    let policy = &registry.config.policy;
    let is_unchecked = code.refuse_write.is_some();
    // Most scripts only read, and need not be parsed.
    let letters = letters_of(&code.text);
    let matters = |registered: &RegisteredTool| {
        (!registered.tool.read_only || registered.rule == Rule::Ask)
            && letters.contains(&letters_of(&registered.tool.name))
            && (is_unchecked
                || registered.rule == Rule::Ask
                || call.permission_for_code(policy, code, registered, false).is_some())
    };
    let is_unchecked_on_host = is_unchecked && code.is_outside_sandbox;
    if !is_unchecked_on_host && !registry.allowed().any(matters) {
        return Ok(Vec::new());
    }
    let scan = scripts.scan(&code.text).await?;
    if is_unchecked_on_host && scan.uses_mcp {
        return Err(refuse_unchecked("that cannot be enforced outside the sandbox; nothing was run"));
    }
    if is_unchecked {
        for NamedTool { server, tool, is_dry_run } in &scan.tools {
            if let Some(registered) =
                registry.named_in_code(server, tool).filter(|it| it.may_write(*is_dry_run))
            {
                return Err(refuse_unchecked(&format!("`{}` may write; nothing was run", registered.name)));
            }
        }
    }
    Ok(call.permissions_for_named(&registry, code, &scan.tools))
}

/// The same for code in a session. It may be in any language, so only a plain call is recognised.
pub(super) async fn in_session(call: &Call, code: &Code) -> Vec<Permission> {
    let named = plain_calls(&code.text);
    if named.is_empty() {
        return Vec::new();
    }
    call.permissions_for_named(&*known_tools(call).await, code, &named)
}

/// A misspelt field is `undefined` at run time, and a script that acts on it does harm.
pub(super) fn refuse_unchecked(what: &str) -> Failure {
    let message = format!("the script could not be type-checked, so it may only read, and {what}");
    Failure::new(ErrorCode::CheckFailed, message)
        .fix(format!("No TypeScript 7 compiler was found. {}", HOW_TO_GET_A_COMPILER))
        .fix("Or check each result's fields against `search_tools` yourself, and pass `typecheck: \"off\"`.")
}

async fn known_tools(call: &Call) -> Arc<Registry> {
    let registry = call.registry();
    let is_complete = registry.mounts.iter().all(|(_, catalogue)| catalogue.is_some());
    if is_complete { registry } else { call.complete_registry().await }
}

/// Makes `editSymbol` and `edit_symbol` the same.
fn letters_of(text: &str) -> String {
    text.replace('_', "").to_lowercase()
}

fn plain_calls(code: &str) -> Vec<NamedTool> {
    static CALL: LazyLock<Regex> = LazyLock::new(|| {
        let member = r#"(?:\.([A-Za-z0-9_]+)|\[["']([^"'\n]+)["']\])"#;
        Regex::new(&format!(r#"(?:^|[^A-Za-z0-9_."'`])mcp{member}{member}(?:\.aio)?\("#))
            .expect("the pattern is valid")
    });
    // Which call it belongs to is found out when the calls are made.
    let is_dry_run = code.contains("dryRun");
    let is_comment = |line: &&str| line.starts_with('#') || line.starts_with("//");
    let lines = code.lines().map(str::trim_start).filter(|line| !is_comment(line));
    let calls = lines.flat_map(|line| CALL.captures_iter(line));
    calls
        .map(|call| {
            let (_, [server, tool]) = call.extract();
            NamedTool { server: server.into(), tool: tool.into(), is_dry_run }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_calls_are_found_in_python_and_javascript() {
        let code = "# mcp.no.no()\nx = mcp.a.b(1)\nawait mcp['c-d'].e.aio()\nmy_mcp.no.no(); 'mcp.no.no()'";
        let found: Vec<_> =
            plain_calls(code).into_iter().map(|it| format!("{}.{}", it.server, it.tool)).collect();
        assert_eq!(found, ["a.b", "c-d.e"]);
    }
}
