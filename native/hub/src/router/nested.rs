//! The calls that running code makes. They come in like any other, on behalf of the same client.

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use patchbay_config::{names, policy::OWN_SERVER};
use patchbay_protocol::{
    status::CallOutcome,
    wire::{Object, Response, raw},
};
use patchbay_tool::execution::Thrown;
use patchbay_upstream::supervisor::Callback;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Call, Code, code_value::CodeValue, cut_results::CutResults, tools::outcome_of};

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
    /// The code may read a result as MCP's own examples do.
    reads_content: bool,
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
        let reads_content = code.may_read_content;
        call.made_by = Some(Arc::new(code));
        Self { outer, call, reads_content, made: Mutex::default(), cut: Mutex::default() }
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
        let reply = match CodeValue::of(result, self.reads_content) {
            Ok(value) => {
                if value.omits_media {
                    self.outer.add_notice(format!(
                        "`{name}` also gave an image or a file beside its structured result. A script finds it in the result's `content`, and a direct call shows it."
                    ));
                }
                self.cut.lock().note(&name, &Object::parse(&arguments).unwrap_or_default(), &value.value);
                raw(&value)
            }
            Err(error) => raw(&Object::default()
                .with("error", &Thrown { message: format!("{name}: {}", error.message), ..error })),
        };
        outbox.send(Response::to(request.id, Ok(reply)).line());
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
