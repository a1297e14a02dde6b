//! How servers and handlers tell the rest of the hub what has happened.

use std::sync::Arc;

use patchbay_protocol::{
    mcp::method,
    wire::{Incoming, Notification},
};
use patchbay_upstream::supervisor::{Event, OnEvent};
use tokio::sync::{broadcast, watch};

#[derive(Clone)]
pub struct Signals {
    /// Marked when the status may have changed.
    pub changed: watch::Sender<()>,
    /// Marked when the tools, resources or prompts on offer to some client may have changed.
    pub lists: watch::Sender<()>,
    /// Shared servers' log messages that belong to no one call.
    pub logs: broadcast::Sender<Notification>,
}

impl Signals {
    pub(crate) fn new() -> Self {
        Self {
            changed: watch::Sender::new(()),
            lists: watch::Sender::new(()),
            logs: broadcast::Sender::new(64),
        }
    }

    pub(crate) fn with_logs_to(&self, logs: broadcast::Sender<Notification>) -> Self {
        Self { logs, ..self.clone() }
    }

    pub fn handler(self) -> OnEvent {
        Arc::new(move |event| self.on_event(event))
    }

    pub fn on_event(&self, event: Event) {
        match event {
            Event::Changed | Event::Ended => self.changed.send_replace(()),
            Event::Relisted => {
                self.lists.send_replace(());
                self.changed.send_replace(());
            }
            Event::Incoming(Incoming::Notification(notice, _)) if notice.method == method::LOG => {
                let _ = self.logs.send(notice);
            }
            Event::Incoming(_) => {}
        }
    }
}
