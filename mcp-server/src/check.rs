//! `patchbay check`, whose exit status a git hook or CI goes by.

use std::process::ExitCode;

use anyhow::Result;

use crate::{options::Options, output, queries, query_flags::Check};

/// The exit status when the check could not be made. 0 means no problems, and 1 means some.
const NOT_CHECKED: u8 = 2;

pub async fn run(options: &Options, flags: Check) -> Result<ExitCode> {
    let reply = match queries::reply_of(options, "diagnostics", flags).await {
        Ok(reply) => reply,
        Err(error) => {
            output::error(&error, options);
            return Ok(NOT_CHECKED.into());
        }
    };
    let has_problems = match &reply.value {
        Some(value) => value["total"] != 0,
        None => patchbay_engine::reports_problems(&reply.text),
    };
    let status = if reply.is_error { NOT_CHECKED } else { has_problems.into() };
    // The status holds even if nobody reads the text, as with `patchbay check | head`.
    let _ = output::reply(options, reply);
    Ok(status.into())
}
