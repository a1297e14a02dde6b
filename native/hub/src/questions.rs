//! Calls that wait for the user to answer in the editor.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

use parking_lot::Mutex;
use patchbay_protocol::status::{Answer, Question};
use tokio::{
    sync::{oneshot, watch},
    time::timeout,
};

const TIMEOUT: Duration = Duration::from_secs(120);

pub(crate) struct Questions {
    open: Mutex<BTreeMap<u64, (Question, oneshot::Sender<Answer>)>>,
    last_id: AtomicU64,
    changed: watch::Sender<()>,
}

impl Questions {
    pub fn new(changed: watch::Sender<()>) -> Self {
        // A prompt left over from an earlier hub must not answer this one's question.
        let first_id = getrandom::u32().unwrap_or_default();
        Self { open: Mutex::default(), last_id: AtomicU64::new(first_id.into()), changed }
    }

    pub fn open(&self) -> Vec<Question> {
        self.open.lock().values().map(|(question, _)| question.clone()).collect()
    }

    /// Shows a question in the status, under an id of its own, until it is answered or dropped.
    ///
    /// `None` if nobody answers.
    pub async fn ask(&self, question: Question) -> Option<Answer> {
        let id = self.last_id.fetch_add(1, Relaxed) + 1;
        let (answer, answered) = oneshot::channel();
        self.open.lock().insert(id, (Question { id, ..question }, answer));
        self.changed.send_replace(());
        let _withdraw = scopeguard::guard((), |()| {
            self.open.lock().remove(&id);
            self.changed.send_replace(());
        });
        timeout(TIMEOUT, answered).await.ok()?.ok()
    }

    /// Returns false if the question is no longer open.
    pub fn answer(&self, id: u64, answer: Answer) -> bool {
        self.open.lock().remove(&id).is_some_and(|(_, asker)| asker.send(answer).is_ok())
    }
}
