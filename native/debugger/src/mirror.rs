//! Shows a debugged program to an editor, as if this were its debug adapter.
//!
//! The agent and the user then share one program. Each sees where the other has led it, and both have breakpoints.
//! The editor is shown one process at a time: the one that is paused, or else the newest.

use std::{io, path::Path, sync::Arc};

use patchbay_tool::debugging::Breakpoint;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncWrite},
    sync::mpsc,
    task::JoinSet,
};

use crate::{
    breakpoints::real_path,
    dap::{Fault, read_message, write_message},
    debuggee::Debuggee,
};

type Outbox = mpsc::Sender<Value>;

fn response(request: &Value, outcome: Result<Value, Fault>) -> Value {
    let mut response = json!({"type": "response", "request_seq": request["seq"], "command": request["command"], "success": outcome.is_ok()});
    match outcome {
        Ok(body) => response["body"] = body,
        Err(fault) => response["message"] = fault.to_string().into(),
    }
    response
}

fn event(name: &str, body: Value) -> Value {
    json!({"type": "event", "event": name, "body": body})
}

pub async fn serve(
    debuggee: Arc<Debuggee>,
    token: &str,
    initialize: Value,
    mut input: impl AsyncBufRead + Unpin,
    mut output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let abilities = json!({
        "supportsConfigurationDoneRequest": true, "supportsConditionalBreakpoints": true,
        "supportsEvaluateForHovers": true, "supportTerminateDebuggee": true,
    });
    write_message(&mut output, &response(&initialize, Ok(abilities))).await?;
    let attach = read_message(&mut input).await?;
    if attach["arguments"]["token"] != token {
        return write_message(
            &mut output,
            &response(&attach, Err(Fault::Refused("the token is wrong".into()))),
        )
        .await;
    }
    write_message(&mut output, &response(&attach, Ok(Value::Null))).await?;
    write_message(&mut output, &event("initialized", Value::Null)).await?;

    let (outbox, mut to_write) = mpsc::channel(64);
    let writing = async {
        while let Some(message) = to_write.recv().await {
            write_message(&mut output, &message).await?;
        }
        Ok(())
    };
    let reading = async {
        let mut tasks = JoinSet::new();
        while let Ok(request) = read_message(&mut input).await {
            while tasks.try_join_next().is_some() {}
            let (debuggee, outbox) = (debuggee.clone(), outbox.clone());
            tasks.spawn(async move {
                let _ = outbox.send(response(&request, answer(&debuggee, &request).await)).await;
                if request["command"] == "configurationDone" {
                    report_events(&debuggee, &outbox).await;
                }
            });
        }
        // The editor has left, so nobody would resume the program from the user's breakpoints.
        debuggee.change_breakpoints(|all| all.files().iter().for_each(|file| all.remove_users(file))).await;
        Ok(())
    };
    tokio::select! { outcome = writing => outcome, outcome = reading => outcome }
}

async fn report_events(debuggee: &Debuggee, outbox: &Outbox) {
    let mut state = debuggee.state.subscribe();
    let mut printed = debuggee.printed.subscribe();
    let mut shown = None;
    loop {
        state.mark_unchanged();
        if debuggee.state.borrow().ending.is_some() {
            return drop(outbox.send(event("terminated", json!({}))).await);
        }
        let stop = debuggee.current_stop();
        if stop.as_ref().map(|it| it.number) != shown {
            let message = match &stop {
                Some(stop) => event("stopped", stop.event.clone()),
                None => event("continued", json!({"threadId": 1, "allThreadsContinued": true})),
            };
            shown = stop.map(|it| it.number);
            let _ = outbox.send(message).await;
        }
        tokio::select! {
            _ = state.changed() => {}
            Ok(text) = printed.recv() => drop(outbox.send(event("output", json!({"category": "stdout", "output": text}))).await),
        }
    }
}

async fn answer(debuggee: &Debuggee, request: &Value) -> Result<Value, Fault> {
    let command = request["command"].as_str().unwrap_or_default();
    let arguments = &request["arguments"];
    let stop = debuggee.current_stop();
    match (command, stop) {
        ("configurationDone" | "setExceptionBreakpoints", _) => Ok(json!({})),
        ("setBreakpoints", _) => Ok(set_breakpoints(debuggee, arguments).await),
        ("disconnect", _) => {
            // The run is the agent's and cannot be started again, so a restart only joins it anew.
            if arguments["terminateDebuggee"] == true && arguments["restart"] != true {
                debuggee.end(Ok("the user stopped it".into()));
            }
            Ok(json!({}))
        }
        ("continue" | "next" | "stepIn" | "stepOut", Some(stop)) => {
            debuggee.resume(&stop, command, &arguments["threadId"]).await
        }
        ("pause", _) => debuggee.pause().await.map(|()| json!({})),
        ("threads", None) => Ok(json!({"threads": [{"id": 1, "name": "program"}]})),
        (_, Some(stop)) => {
            let arguments = if arguments.is_null() { json!({}) } else { arguments.clone() };
            stop.process.adapter.request(command, arguments).await
        }
        (_, None) => Err(Fault::Refused("the program is not paused".into())),
    }
}

async fn set_breakpoints(debuggee: &Debuggee, arguments: &Value) -> Value {
    let path = arguments["source"]["path"].as_str().unwrap_or_default();
    let read = |asked: &Value| Breakpoint {
        path: path.to_owned(),
        line: asked["line"].as_u64().unwrap_or_default() as u32,
        column: None,
        condition: asked["condition"].as_str().map(str::to_owned),
    };
    let all_asked = arguments["breakpoints"].as_array().cloned().unwrap_or_default();
    // A log point must not become a place to stop at.
    let is_plain = |asked: &Value| asked["logMessage"].is_null() && asked["hitCondition"].is_null();
    let replace = |all: &mut crate::breakpoints::Breakpoints| {
        all.remove_users(&real_path(Path::new(path)));
        all_asked
            .iter()
            .filter(|it| is_plain(it))
            .for_each(|asked| all.add(&debuggee.root, read(asked), true));
    };
    debuggee.change_breakpoints(replace).await;
    json!({"breakpoints": all_asked.iter().map(|it| json!({"verified": is_plain(it), "line": it["line"]})).collect::<Vec<_>>()})
}
