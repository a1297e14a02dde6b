//! The editor's debug sessions, which are listed and evaluated in like any other.

use std::{sync::Arc, time::Duration};

use patchbay_hub::{DebugSession, Editor, router::Call};
use patchbay_protocol::status::SessionState;
use patchbay_tool::{
    ErrorCode, Failure,
    debugging::{Action, DebugRequest, DebugStatus, ProgramState},
};
use serde_json::json;

use crate::{
    calls::evaluate_in_editor,
    kinds::DEBUG,
    live::{Backend, LiveSession},
    manager::Sessions,
    store::SessionFacts,
};

const SHOWING_LIMIT: Duration = Duration::from_secs(15);

impl Sessions {
    /// Answers `debug` for a session that the user has started in the editor.
    pub(crate) async fn steer_editor(
        &self,
        call: &Call,
        session: &LiveSession,
        request: &DebugRequest,
    ) -> Result<DebugStatus, Failure> {
        let Backend::Debugger { key, editor } = &session.backend else {
            return Err(session.report_loss(call));
        };
        if request.action == Action::Stop {
            self.check_may_stop(call, session)?;
        }
        let mut breakpoints = request.located.breakpoints.clone();
        for breakpoint in &mut breakpoints {
            breakpoint.path = self.workspace.root().join(&breakpoint.path).to_string_lossy().into_owned();
        }
        let asked = json!({"key": key, "action": request.action, "breakpoints": breakpoints, "timeout": request.timeout});
        let steered = editor.request("steerDebugger", asked).await;
        let state = steered.and_then(|state| serde_json::from_value(state).map_err(|it| it.to_string()));
        let state =
            state.map_err(|why| Failure::new(ErrorCode::ToolError, format!("the debugger: {why}")))?;
        if state == ProgramState::Ended {
            return Ok(DebugStatus {
                state,
                reason: Some("the editor's debug session is over".into()),
                ..DebugStatus::default()
            });
        }
        let shown = evaluate_in_editor(&**editor, key, "", SHOWING_LIMIT).await?;
        Ok(DebugStatus {
            state,
            reason: Some("in the editor".into()),
            stack: shown.stack,
            variables: shown.variables,
            output: shown.output,
            ..DebugStatus::default()
        })
    }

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
