//! The calls that running code makes. They come in like any other, on behalf of the same client.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use patchbay_config::{names, policy::OWN_SERVER};
use patchbay_protocol::{
    mcp::{CallError, text_of},
    status::CallOutcome,
    wire::{Object, Raw, Response, raw},
};
use patchbay_tool::{ErrorCode, execution::Thrown};
use patchbay_upstream::supervisor::Callback;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Call, Code, cut_results::CutResults, tools::outcome_of};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CallMade {
    pub tool: String,
    pub outcome: CallOutcome,
    duration_ms: f64,
}

pub struct NestedCalls<'a> {
    outer: &'a Call,
    call: Call,
    made: Mutex<Vec<CallMade>>,
    cut: Mutex<CutResults>,
}

impl<'a> NestedCalls<'a> {
    /// `caller` names the script or session whose code makes the calls.
    pub fn within(outer: &'a Call, caller: &str, code: Code) -> Self {
        // The reports of several calls would not add up to progress.
        outer.channel.mute_progress();
        let callers = [&outer.callers[..], &[caller.to_owned()]].concat();
        let mut call = outer.clone();
        call.in_doubt = false;
        call.callers = callers;
        call.made_by = Some(Arc::new(code));
        Self { outer, call, made: Mutex::default(), cut: Mutex::default() }
    }

    /// The call that runs the code.
    pub fn outer(&self) -> &'a Call {
        self.outer
    }

    pub async fn serve(&self, (request, outbox): Callback) {
        let text = |field| request.params.get::<String>(field).unwrap_or_default();
        let server = text("server");
        let tool = text("tool");
        let began = Instant::now();
        let mut arguments = request.params.get_raw("arguments").map(ToOwned::to_owned).unwrap_or_default();
        let name = self.listed_name(&server, &tool);
        if let Some(fields) = Object::parse(&arguments).or((arguments.get() == "null").then(Object::default))
        {
            arguments = raw(&if server == OWN_SERVER { fields.with("format", "json") } else { fields });
        }
        let at = {
            let mut made = self.made.lock();
            made.push(CallMade { tool: name.clone(), outcome: CallOutcome::Cancelled, duration_ms: 0.0 });
            made.len() - 1
        };

        let result = self
            .call
            .call_tool_boxed(Object::default().with("name", &name).with("arguments", &arguments))
            .await;
        let made = &mut self.made.lock()[at];
        made.outcome = outcome_of(&result);
        made.duration_ms = began.elapsed().as_micros() as f64 / 1e3;
        if result.as_ref().is_ok_and(has_unseen_media) {
            self.outer.add_notice(format!(
                "`{name}` also gave an image or a file, which code does not get beside a text. Call it directly to see that."
            ));
        }
        let reply = match value_of(result) {
            Ok(value) => {
                self.cut.lock().note(&name, &Object::parse(&arguments).unwrap_or_default(), &value);
                Object::default().with("value", &value)
            }
            Err(error) => Object::default()
                .with("error", &Thrown { message: format!("{name}: {}", error.message), ..error }),
        };
        outbox.send(Response::to(request.id, Ok(raw(&reply))).line());
    }

    fn listed_name(&self, server: &str, tool: &str) -> String {
        match self.call.registry().named_in_code(server, tool) {
            Some(registered) => registered.name.clone(),
            None => names::qualified(server, tool),
        }
    }

    /// Gives the calls that were made, and adds to the outer call's notices.
    pub fn finish(self) -> Vec<CallMade> {
        for notice in self.cut.into_inner().notices() {
            self.outer.add_notice(notice);
        }
        self.made.into_inner()
    }
}

/// Whether [`value_of`] leaves out a block that is not text.
fn has_unseen_media(result: &Raw) -> bool {
    let has_type = |name: &str| result.get().contains(&format!("\"{name}\""));
    if !["image", "audio", "resource"].into_iter().any(has_type) {
        return false;
    }
    let blocks: Vec<Object> =
        Object::parse(result).and_then(|result| result.get("content")).unwrap_or_default();
    let texts = blocks.iter().filter(|block| block.get_raw("text").is_some()).count();
    texts > 0 && texts < blocks.len()
}

/// A tool's structured result, else its text as JSON, else its text, else its content.
fn value_of(result: Result<Raw, CallError>) -> Result<Raw, Thrown> {
    let mut result = match result {
        Ok(result) => Object::parse(&result).unwrap_or_default(),
        Err(CallError::Failure(failure)) => return Err(failure.into()),
        Err(CallError::Protocol(error)) => return Err(Thrown::new(ErrorCode::ToolError, error.to_string())),
    };
    if result.get("isError") == Some(true) {
        let reported: Thrown = result.get("structuredContent").unwrap_or_default();
        let code = if reported.code.is_empty() { ErrorCode::ToolError.to_string() } else { reported.code };
        let message =
            if reported.message.is_empty() { text_of(&result).unwrap_or_default() } else { reported.message };
        return Err(Thrown { code, message, ..reported });
    }
    Ok(match (result.remove("structuredContent").filter(|it| it.get() != "null"), text_of(&result)) {
        (Some(value), _) => value,
        (None, Some(text)) => serde_json::from_str(&text).unwrap_or_else(|_| raw(&text)),
        (None, None) => raw(&result.get::<Value>("content").filter(|it| *it != json!([]))),
    })
}
