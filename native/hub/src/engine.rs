//! The requests and notifications that the code engine sends to the hub.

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

use crate::{
    callers::{Clients, Context},
    editor,
    router::EngineReports,
    signals::Signals,
};

const INDEX_PROGRESS: &str = "patchbay/indexProgress";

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
        Event::Incoming(Incoming::Notification(notice, _)) if notice.method == INDEX_PROGRESS => {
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

fn context_of_caller(request: &Request, clients: &Clients) -> Option<Arc<Context>> {
    clients.context_with_key(&request.params.get::<String>("caller")?)
}

fn cancel_reason(request: &Request, clients: &Clients) -> Raw {
    let context = context_of_caller(request, clients);
    raw(&Object::default().with("reason", &context.map(|context| context.cancel_reason.lock().clone())))
}

/// What the engine gives the tests that it runs for the request's `caller`.
async fn variables_for(request: &Request, clients: &Clients) -> Raw {
    let variables = match context_of_caller(request, clients) {
        Some(context) => {
            let mut variables = environment::for_code(&context.variables).await;
            if let Some(folder) = context.variables.get(OsStr::new("PWD")) {
                variables.insert("PWD".into(), folder.clone());
            }
            variables
        }
        None => environment::for_code(&environment::of_nobody()).await,
    };
    raw(&Object::default().with("variables", &environment::to_pairs(variables)))
}
