//! Telling a caller that a server has lost the state that it gave it.
//!
//! Nothing shows whether a server keeps state, so every process and remote session is assumed to.
//! For each server, a caller's [`Uses`] hold the [`ServerRun`] that got its last call. A call that is about to
//! go to another run would meet a server that has started afresh:
//!
//! ```text
//! use("scratch")   goes to run 1
//!                  run 1 crashes, and run 2 starts with its default database
//! list()           runs, and its result says that the state was lost
//! drop()           is refused, with the reason
//! drop()           runs: the caller has been told
//! ```
//!
//! A caller whose own call was cut off by the crash has been told by that. Runs end with their hub,
//! so the [`History`] on disk tells the next hub who had used what.

mod history;
mod moves;

use std::collections::HashMap;

use parking_lot::Mutex;
use patchbay_tool::{ErrorCode, Failure};
use patchbay_upstream::session::ServerRun;
use tokio::time::Instant;

pub(crate) use self::{history::History, moves::Move};

/// One caller's use of each server, by the server's name.
#[derive(Default)]
pub struct Uses(Mutex<HashMap<String, Use>>);

#[derive(Default)]
struct Use {
    run: Option<ServerRun>,
    /// A loss that no write has yet been refused for.
    unreported: Option<Loss>,
    /// When the caller was last told of a loss, and its cause.
    reported: Option<(Instant, String)>,
}

struct Loss {
    cause: String,
    has_given_notice: bool,
}

impl Loss {
    fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), has_given_notice: false }
    }
}

/// A tool call that is about to be sent.
#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub server: &'a str,
    pub is_write: bool,
    /// When the call reached the hub.
    pub arrived: Instant,
}

impl Uses {
    /// Lets a call go to `run`, with a notice if the caller's state is not there, or refuses it.
    ///
    /// `was_used_before` is asked at the caller's first call of this server on this hub.
    pub fn admit(
        &self,
        attempt: Attempt,
        run: &ServerRun,
        was_used_before: impl FnOnce() -> bool,
    ) -> Result<Option<String>, Failure> {
        let Attempt { server, is_write, arrived } = attempt;
        let mut uses = self.0.lock();
        let used = uses.entry(server.to_owned()).or_insert_with(|| Use {
            unreported: was_used_before()
                .then(|| Loss::new("ended when the hub stopped, or when your last connection closed")),
            ..Use::default()
        });
        if let Some(earlier) = used.run.replace(run.clone()).filter(|earlier| earlier != run) {
            used.unreported = Some(Loss::new(earlier.ending().unwrap_or("ended")));
        }
        if !is_write {
            let Some(loss) = used.unreported.as_mut().filter(|loss| !loss.has_given_notice) else {
                return Ok(None);
            };
            loss.has_given_notice = true;
            return Ok(Some(format!(
                "{}. This call ran after it had started again.",
                describe(server, &loss.cause)
            )));
        }
        if let Some(loss) = used.unreported.take() {
            used.reported = Some((Instant::now(), loss.cause));
        }
        match &used.reported {
            // Calls that were sent together were all sent before the caller could know.
            Some((reported_at, cause)) if arrived <= *reported_at => {
                let message = format!("{}, so this call was not run", describe(server, cause));
                let fix = "Set up again what the call relies on, such as a chosen database, page or login. Then repeat it.";
                Err(Failure::new(ErrorCode::ServerUnavailable, message).fix(fix))
            }
            _ => Ok(None),
        }
    }

    /// Notes that the caller is being told that the server ended during its own call.
    pub fn saw_end(&self, server: &str) {
        let reported = Some((Instant::now(), "ended during another call of yours".to_owned()));
        self.0.lock().insert(server.to_owned(), Use { reported, ..Use::default() });
    }

    pub fn forget(&self, server: &str) {
        self.0.lock().remove(server);
    }

    /// The servers that may hold state of this caller's now.
    pub fn in_use(&self) -> Vec<String> {
        let is_live = |used: &Use| used.run.as_ref().is_some_and(|run| run.ending().is_none());
        self.0.lock().iter().filter(|(_, used)| is_live(used)).map(|(server, _)| server.clone()).collect()
    }
}

fn describe(server: &str, cause: &str) -> String {
    format!("the server `{server}` has lost whatever state your earlier calls gave it (it {cause})")
}
