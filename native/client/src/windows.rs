//! The editor windows that have a workspace open.
//!
//! One of them may own the workspace, and run its hub. The others are guests, which the hub reaches
//! over their connections to its socket. To the hub each is an [`Editor`].

use std::{
    pin::Pin,
    sync::{Arc, Weak},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::{sync::watch, task::JoinSet, time::timeout};

const SELECTION: &str = "selection";
/// A window that hangs must not hide the selection of one that answers.
const SELECTION_DEADLINE: Duration = Duration::from_secs(2);

/// A window's answer, or why it has none.
pub type EditorReply<'a> = Pin<Box<dyn Future<Output = Result<Value, String>> + Send + 'a>>;

/// One editor window.
pub trait Editor: Send + Sync {
    /// Answers the request `patchbay/editor/{name}`. The asker applies the deadline.
    fn request(&self, name: &str, params: Value) -> EditorReply<'_>;

    /// Follows the list of its debug sessions in this workspace.
    fn debug_sessions(&self) -> watch::Receiver<Vec<DebugSession>>;
}

/// One of a window's debug sessions.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DebugSession {
    /// Names it in an `evaluate` request. No two windows use the same.
    pub key: String,
    pub name: String,
    /// Where it has stopped, unless it is running.
    pub paused_at: Option<String>,
}

/// The windows that a hub can reach.
pub struct Windows {
    owner: Option<Arc<dyn Editor>>,
    /// Oldest first. Each is kept alive by its connection.
    guests: watch::Sender<Vec<Weak<dyn Editor>>>,
}

impl Windows {
    /// `owner` is the window that the hub runs in, if any.
    pub fn new(owner: Option<Arc<dyn Editor>>) -> Arc<Self> {
        Arc::new(Self { owner, guests: watch::Sender::default() })
    }

    /// Counts it until it is dropped.
    pub fn add_guest(&self, guest: Weak<dyn Editor>) {
        self.guests.send_modify(|guests| {
            guests.retain(|guest| guest.strong_count() > 0);
            guests.push(guest);
        });
    }

    /// The owner first, and then the newest guest.
    fn all(&self) -> Vec<Arc<dyn Editor>> {
        let mut all = Vec::from_iter(self.owner.clone());
        all.extend(self.guests.borrow().iter().rev().filter_map(Weak::upgrade));
        all
    }

    pub fn is_empty(&self) -> bool {
        self.all().is_empty()
    }

    /// Asks the owner, or with none the newest guest. The selection comes from the window that was used last.
    pub async fn request(&self, name: &str, params: Value) -> Result<Value, String> {
        let windows = self.all();
        let first = windows.first().ok_or("no editor window has this workspace open")?;
        if name == SELECTION {
            return Ok(latest_selection(windows).await);
        }
        first.request(name, params).await
    }

    /// Calls `on_change` with every window's debug sessions, now and after each change. It has no end.
    pub async fn follow_debug_sessions(&self, on_change: impl Fn(Vec<(Arc<dyn Editor>, DebugSession)>)) {
        let mut guests = self.guests.subscribe();
        loop {
            let mut running = Vec::new();
            let mut changes = JoinSet::new();
            for window in self.all() {
                let mut sessions = window.debug_sessions();
                running.extend(sessions.borrow_and_update().iter().map(|it| (window.clone(), it.clone())));
                // A list is closed when its window has gone, and will not change again.
                if sessions.has_changed().is_ok() {
                    changes.spawn(async move { sessions.changed().await });
                }
            }
            on_change(running);
            tokio::select! {
                _ = guests.changed() => {}
                Some(_) = changes.join_next() => {}
            }
        }
    }
}

async fn latest_selection(windows: Vec<Arc<dyn Editor>>) -> Value {
    let mut asked = JoinSet::new();
    for window in windows {
        asked.spawn(async move { timeout(SELECTION_DEADLINE, window.request(SELECTION, json!({}))).await });
    }
    let time = |answer: &Value| answer[SELECTION]["time"].as_i64();
    let answers = asked.join_all().await.into_iter().flatten().flatten();
    answers.max_by_key(time).unwrap_or_else(|| json!({SELECTION: null}))
}
