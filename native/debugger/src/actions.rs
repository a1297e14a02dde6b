//! What an agent can do with a debugged program, and what it is told afterwards.

use patchbay_tool::{
    ErrorCode, Failure,
    debugging::{Action, DebugStatus, ProgramState},
};

use crate::{
    breakpoints::Entry,
    dap::Fault,
    debuggee::Debuggee,
    snapshot::{StackFrame, note_on_edits},
};

/// The stack that [`act`] has read, so that [`status_of`] need not ask the adapter again.
pub struct KnownStack {
    stop_number: usize,
    frames: Vec<StackFrame>,
}

pub fn refused(fault: Fault) -> Failure {
    Failure::new(ErrorCode::ToolError, format!("the debugger: {fault}"))
}

/// Does the action, and waits until the program stops or ends.
pub async fn act(debuggee: &Debuggee, action: Action) -> Result<Option<KnownStack>, Failure> {
    let command = match action {
        Action::Continue => Some("continue"),
        Action::Next => Some("next"),
        Action::StepIn => Some("stepIn"),
        Action::StepOut => Some("stepOut"),
        _ => None,
    };
    let has_ended = debuggee.state.borrow().ending.is_some();
    let outcome = match (debuggee.current_stop(), command) {
        _ if has_ended => Ok(()),
        // It has stopped since the last answer, which would be missed by going on.
        (Some(stop), _) if !stop.is_seen() => Ok(()),
        (Some(stop), Some(command)) => {
            debuggee.resume(&stop, command, &stop.event["threadId"]).await.map(drop)
        }
        (None, _) if action == Action::Pause => debuggee.pause().await,
        (None, Some(_)) if action != Action::Continue => {
            return Err(
                Failure::invalid_argument("action", "the program is running").fix("`pause` it first.")
            );
        }
        _ => Ok(()),
    };
    if let Err(fault @ Fault::Refused(_)) = outcome {
        return Err(refused(fault));
    }
    loop {
        debuggee.stopped_or_ended().await;
        let has_ended = debuggee.state.borrow().ending.is_some();
        let Some(stop) = debuggee.current_stop().filter(|_| !has_ended) else { return Ok(None) };
        let Ok(frames) = stop.frames(debuggee).await else {
            // Delve reports its own halt when it attaches, and has resumed the program by now.
            debuggee.state.send_modify(|state| state.stops.retain(|it| it.number != stop.number));
            continue;
        };
        if action != Action::Pause {
            return Ok(Some(KnownStack { stop_number: stop.number, frames }));
        }
        let thread = stop.thread_in_own_code(debuggee).await;
        debuggee.state.send_modify(|state| {
            if let Some(paused) = state.stops.iter_mut().find(|it| it.number == stop.number) {
                paused.event["threadId"] = thread;
            }
        });
        // The frames above may be those of another thread.
        return Ok(None);
    }
}

pub async fn status_of(debuggee: &Debuggee, known: Option<KnownStack>) -> Result<DebugStatus, Failure> {
    let mut status = DebugStatus::default();
    let ending = debuggee.state.borrow().ending.clone();
    if let Some(ending) = ending {
        status.state = ProgramState::Ended;
        status.reason = Some(ending?);
        let state = debuggee.state.borrow();
        // The user may have gone on from a stop that was never shown here.
        let is_known = |entry: &Entry| state.stops_not_shown == 0 || entry.bound.is_none();
        let missed = state.breakpoints.agents().filter(|it| !it.is_reached && is_known(it));
        status.notes = missed.map(|it| format!("{} {}", it.asked, it.why_not_reached())).collect();
    } else if let Some(stop) = debuggee.current_stop() {
        let frames = match known {
            Some(known) if known.stop_number == stop.number => known.frames,
            _ => stop.frames(debuggee).await.map_err(refused)?,
        };
        let is_new = !stop.is_seen();
        stop.mark_seen();
        status.state = ProgramState::Paused;
        status.reason = Some(stop.reason());
        status.stack = frames.iter().map(|frame| frame.shown(&debuggee.root)).collect();
        status.notes.extend(note_on_edits(debuggee, &frames));
        if let Some(frame) = frames.first() {
            status.source = frame.source_line();
            status.variables = stop.process.locals(frame).await.unwrap_or_default();
            debuggee.state.send_modify(|state| {
                state.stops_not_shown -= usize::from(is_new);
                for entry in &mut state.breakpoints.entries {
                    entry.is_reached |=
                        frame.file.as_deref().is_some_and(|file| entry.is_at(file, frame.line));
                }
            });
        }
    }
    status.output = debuggee.take_output();
    Ok(status)
}
