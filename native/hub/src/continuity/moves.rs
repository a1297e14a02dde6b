//! Telling an agent that the default route has taken it to another workspace.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use patchbay_tool::{ErrorCode, Failure};
use tokio::time::Instant;

pub struct Move(Option<Mutex<MoveState>>);

struct MoveState {
    from: PathBuf,
    has_given_notice: bool,
    refused_at: Option<Instant>,
}

impl Move {
    pub fn new(from: Option<PathBuf>) -> Self {
        Self(from.map(|from| Mutex::new(MoveState { from, has_given_notice: false, refused_at: None })))
    }

    /// Gives the first read after a move a notice, and refuses the first write and those sent with it.
    pub fn admit(&self, here: &Path, is_write: bool, arrived: Instant) -> Result<Option<String>, Failure> {
        let Some(mut reported) = self.0.as_ref().map(Mutex::lock) else { return Ok(None) };
        let news = format!(
            "the workspace is now {}, and your earlier calls were answered in {}",
            here.display(),
            reported.from.display()
        );
        if !is_write {
            let is_new = !std::mem::replace(&mut reported.has_given_notice, true);
            return Ok(is_new.then(|| format!("{news}.")));
        }
        if arrived > *reported.refused_at.get_or_insert_with(Instant::now) {
            return Ok(None);
        }
        reported.has_given_notice = true;
        Err(Failure::new(ErrorCode::Conflict, format!("{news}, so this call was not run"))
            .fix("If this is the project that you mean, read what you need from it, and repeat the call.")
            .fix("If not, ask the user to run \"Patchbay: Take Ownership\" in the window of the right one."))
    }
}
