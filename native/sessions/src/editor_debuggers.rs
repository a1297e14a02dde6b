//! The debug sessions of the editor's windows, which are listed and evaluated in like any other.

use std::{sync::Arc, time::Duration};

use patchbay_client::windows::{DebugSession, Editor};
use patchbay_hub::router::Call;
use patchbay_protocol::status::SessionState;
use patchbay_tool::{
    ErrorCode, Failure,
    debugging::{DebugRequest, DebugStatus, ProgramState},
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
        let Backend::EditorDebugger { key, editor } = &session.backend else {
            return Err(session.report_loss(call));
        };
        let mut breakpoints = request.located.breakpoints.clone();
        for breakpoint in &mut breakpoints {
            breakpoint.path = self.workspace.root().join(&breakpoint.path).to_string_lossy().into_owned();
        }
        let asked = json!({"key": key, "action": request.action, "breakpoints": breakpoints, "timeout": request.timeout});
        let limit = Duration::from_millis(request.timeout) + SHOWING_LIMIT;
        let steered = tokio::time::timeout(limit, editor.request("steerDebugger", asked)).await;
        let steered =
            steered.map_err(|_| Failure::new(ErrorCode::Timeout, "the editor's debugger does not answer"))?;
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

    /// Keeps the list in step with the windows', until dropped.
    pub(crate) async fn follow_debuggers(&self) {
        self.windows.follow_debug_sessions(|running| self.set_debuggers(&running)).await;
    }

    fn set_debuggers(&self, running: &[(Arc<dyn Editor>, DebugSession)]) {
        let has_ended = |session: &LiveSession| {
            session.debugger_key().is_some_and(|key| running.iter().all(|(_, debugger)| debugger.key != key))
        };
        // A window that comes or goes with no debugger changes no list.
        if running.is_empty() && !self.has_session(has_ended) {
            return;
        }
        let user = self.viewer(None);
        self.change(|roster| {
            let ended_active = roster.active(&user).filter(|it| has_ended(it)).map(|it| it.facts().detail);
            roster.remove_stopped(has_ended);
            for (editor, DebugSession { key, name, paused_at }) in running {
                let known = roster.all.iter().find(|it| it.debugger_key() == Some(key)).cloned();
                let session = known.unwrap_or_else(|| {
                    let backend = Backend::EditorDebugger { key: key.clone(), editor: editor.clone() };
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
                // A restart may begin the new run before it ends the old one.
                if ended_active.as_ref().is_some_and(|detail| detail.split(", at ").next() == Some(name)) {
                    roster.select(Some(session.id.clone()));
                }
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
