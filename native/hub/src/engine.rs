//! What the code engine asks and tells the hub of its own accord.

use std::{ffi::OsStr, sync::Arc};

use parking_lot::Mutex;
use patchbay_client::{unsaved, windows::Windows};
use patchbay_config::{Workspace, environment};
use patchbay_protocol::wire::{Incoming, Object, Raw, Request, Response, raw};
use patchbay_tool::{
    edits::{EDITS_CHANGED, UNSAVED_FILES},
    execution::{CANCEL_REASON, ENVIRONMENT},
};
use patchbay_upstream::supervisor::{Event, OnEvent};

use crate::{callers::Clients, editor, router::EngineReports, signals::Signals};

pub(crate) fn engine_events(
    workspace: Workspace,
    windows: Arc<Windows>,
    clients: Arc<Clients>,
    signals: Signals,
    reports: Arc<Mutex<EngineReports>>,
) -> OnEvent {
    Arc::new(move |event| match event {
        Event::Ended => {
            reports.lock().index = None;
            signals.on_event(event);
        }
        Event::Incoming(Incoming::Notification(notice, _)) if notice.method == editor::INDEX_PROGRESS => {
            reports.lock().index = notice.params.decode();
            signals.on_event(Event::Changed);
        }
        Event::Incoming(Incoming::Notification(notice, _)) if notice.method == EDITS_CHANGED => {
            reports.lock().edits = notice.params.get("edits").unwrap_or_default();
            signals.on_event(Event::Changed);
        }
        Event::Incoming(Incoming::Request(request, outbox, _)) if request.method == UNSAVED_FILES => {
            let files = serde_json::json!({"files": unsaved::in_workspace(&workspace)});
            outbox.send(Response::to(request.id, Ok(raw(&files))).line());
        }
        Event::Incoming(Incoming::Request(request, outbox, _)) => {
            let windows = windows.clone();
            let clients = clients.clone();
            tokio::spawn(async move {
                let outcome = match request.method.as_str() {
                    ENVIRONMENT => Ok(variables_for(&request, &clients).await),
                    CANCEL_REASON => Ok(cancel_reason(&request, &clients)),
                    _ => editor::answer(&windows, &request).await,
                };
                outbox.send(Response::to(request.id, outcome).line());
            });
        }
        event => signals.on_event(event),
    })
}

fn cancel_reason(request: &Request, clients: &Clients) -> Raw {
    let context = request.params.get::<String>("caller").and_then(|key| clients.context_with_key(&key));
    raw(&Object::default().with("reason", &context.map(|context| context.cancel_reason.lock().clone())))
}

/// What the engine gives the tests that it runs for the request's `caller`.
async fn variables_for(request: &Request, clients: &Clients) -> Raw {
    let context = request.params.get::<String>("caller").and_then(|key| clients.context_with_key(&key));
    let variables = match context {
        Some(context) => {
            let mut variables = environment::for_code(&context.variables).await;
            variables.extend(
                context
                    .variables
                    .get_key_value(OsStr::new("PWD"))
                    .map(|(name, it)| (name.clone(), it.clone())),
            );
            variables
        }
        None => environment::for_code(&environment::of_nobody()).await,
    };
    raw(&Object::default().with("variables", &environment::to_pairs(variables)))
}
