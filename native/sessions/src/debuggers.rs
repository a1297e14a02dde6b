//! The editor's debug sessions, which are listed and evaluated in like any other.

use std::sync::Arc;

use patchbay_hub::{DebugSession, Editor};
use patchbay_protocol::status::SessionState;

use crate::{
    kinds::DEBUG,
    live::{Backend, LiveSession},
    manager::Sessions,
    store::SessionFacts,
};

impl Sessions {
    /// Keeps the list in step with the editor's, until dropped.
    pub(crate) async fn follow_debuggers(&self) {
        let Some(editor) = &self.editor else { return };
        let mut debuggers = editor.debug_sessions();
        loop {
            let running = debuggers.borrow_and_update().clone();
            self.set_debuggers(editor, &running);
            if debuggers.changed().await.is_err() {
                return;
            }
        }
    }

    fn set_debuggers(&self, editor: &Arc<dyn Editor>, running: &[DebugSession]) {
        let user = self.viewer(None);
        let key_of = |session: &LiveSession| {
            if let Backend::Debugger { key, .. } = &session.backend { Some(key.clone()) } else { None }
        };
        self.change(|roster| {
            roster.remove_stopped(|it| {
                key_of(it).is_some_and(|key| running.iter().all(|debugger| debugger.key != key))
            });
            for DebugSession { key, name, paused_at } in running {
                let known = roster.all.iter().find(|it| key_of(it).as_ref() == Some(key)).cloned();
                let session = known.unwrap_or_else(|| {
                    let backend = Backend::Debugger { key: key.clone(), editor: editor.clone() };
                    let changed = self.mounts.signals.changed.clone();
                    let session = Arc::new(LiveSession::new(
                        roster.next_id(DEBUG),
                        DEBUG,
                        SessionFacts::default(),
                        backend,
                        changed,
                    ));
                    roster.add(session.clone(), &user);
                    session
                });
                session.update(|record| {
                    (record.state, record.facts.detail) = match paused_at {
                        Some(place) => (SessionState::Paused, format!("{name}, at {place}")),
                        None => (SessionState::Running, name.clone()),
                    };
                });
            }
        });
    }
}
