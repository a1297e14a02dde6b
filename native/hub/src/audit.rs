//! The audit log: one line of JSON for each call, and one more before any call that may write.
//!
//! Free text may hold a password in any form, as in `CREATE USER a PASSWORD 'x'`. So it is kept as
//! its length and a hash, which show when two calls sent the same. The hash is salted from a file of
//! its own, so that a copy of the log is no help in guessing a short text.

use std::{
    collections::VecDeque,
    fs,
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use chrono::{SecondsFormat, Utc};
use indexmap::IndexMap;
use parking_lot::Mutex;
use patchbay_agents::map_strings;
use patchbay_config::{
    Workspace,
    home::{open_private, write_private},
    ids::{random_id, salted_sha256},
    policy::OWN_SERVER,
    secrets,
};
use patchbay_files::IoContext;
use patchbay_protocol::{
    Result,
    status::{CallOutcome, RecentCall},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Notify;

const FORMAT: u32 = 1;
const MAX_FILE_BYTES: u64 = 8 << 20;
const OLDER_FILES: usize = 3;
const ARGUMENT_BYTES: usize = 8 << 10;
/// The arguments of Patchbay's own tools that name or look for something, and are kept as they are.
const OWN_NAMES: &str = "action category className classNamePattern dictionaryName diff editId format intent \
    kind merge newName objectName query runtime scope selector session symbolId target term typecheck";
const RECENT_CALLS: usize = 20;
/// Opening the file afresh now and then notices that the user has moved or deleted it.
const REOPEN_AFTER: Duration = Duration::from_secs(1);

/// One line of the log. The two lines about one call share its `id`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub format: u32,
    #[serde(flatten)]
    pub call: RecentCall,
    pub server: String,
    pub arguments: Value,
}

pub fn file(workspace: &Workspace) -> PathBuf {
    workspace.state_dir().join("audit.jsonl")
}

/// The last that is known of each call in the log and its older files, oldest first.
pub fn read(workspace: &Workspace, limit: usize) -> Vec<Record> {
    let mut calls = IndexMap::new();
    for age in 0..=OLDER_FILES {
        let bytes = fs::read(aged(&file(workspace), age)).unwrap_or_default();
        let records = bytes.rsplit(|byte| *byte == b'\n').flat_map(serde_json::from_slice::<Record>);
        for record in records {
            if calls.len() == limit {
                return calls.into_values().rev().collect();
            }
            calls.entry(record.call.id.clone()).or_insert(record);
        }
    }
    calls.into_values().rev().collect()
}

fn aged(file: &Path, age: usize) -> PathBuf {
    if age == 0 { file.into() } else { file.with_extension(format!("{age}.jsonl")) }
}

pub struct Audit {
    path: PathBuf,
    max_bytes: u64,
    /// Tells this hub's ids from those of earlier ones.
    run: String,
    last_id: AtomicU64,
    salt: OnceLock<String>,
    open: Mutex<Option<Open>>,
    recent: Mutex<VecDeque<RecentCall>>,
    /// Notified when the recent calls have changed.
    pub activity: Notify,
}

struct Open {
    file: fs::File,
    bytes: u64,
    since: Instant,
}

/// A call under way. Dropping it writes its last line.
pub struct Audited<'a> {
    audit: &'a Audit,
    record: Record,
    began: Instant,
    pub outcome: CallOutcome,
}

impl Audit {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            path: file(workspace),
            max_bytes: MAX_FILE_BYTES,
            run: random_id()[..8].to_owned(),
            last_id: AtomicU64::new(0),
            salt: OnceLock::new(),
            open: Mutex::default(),
            recent: Mutex::default(),
            activity: Notify::new(),
        }
    }

    pub fn recent(&self) -> Vec<RecentCall> {
        self.recent.lock().iter().cloned().collect()
    }

    /// With `keeps_text`, which the user has to ask for, only what is known to be secret is left out.
    pub fn begin(
        &self,
        client: String,
        server: &str,
        tool: &str,
        arguments: &Value,
        keeps_text: bool,
    ) -> Audited<'_> {
        let call = RecentCall {
            id: format!("{}-{}", self.run, self.last_id.fetch_add(1, Relaxed) + 1),
            time: Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true),
            client,
            tool: tool.to_owned(),
            outcome: CallOutcome::Started,
            duration_ms: None,
        };
        let mut recent = self.recent.lock();
        if recent.len() == RECENT_CALLS {
            recent.pop_front();
        }
        recent.push_back(call.clone());
        drop(recent);
        self.activity.notify_one();
        let hashed = (!keeps_text).then(|| self.hash_free_text(server, arguments));
        let arguments = secrets::mask_value(hashed.as_ref().unwrap_or(arguments), &mut { ARGUMENT_BYTES });
        let record = Record { format: FORMAT, call, server: server.to_owned(), arguments };
        Audited { audit: self, record, began: Instant::now(), outcome: CallOutcome::Cancelled }
    }

    fn hash_free_text(&self, server: &str, arguments: &Value) -> Value {
        let hash =
            |text: &str| format!("[{} bytes, hash {}]", text.len(), salted_sha256(self.salt(), text, 8));
        let Some(fields) = arguments.as_object().filter(|_| server == OWN_SERVER) else {
            return map_strings(&with_long_numbers_as_text(arguments), &hash);
        };
        let mut kept = serde_json::Map::new();
        for (name, value) in fields {
            let is_name = OWN_NAMES.split(' ').any(|known| known == name);
            kept.insert(name.clone(), if is_name { value.clone() } else { map_strings(value, &hash) });
        }
        kept.into()
    }

    fn salt(&self) -> &str {
        self.salt.get_or_init(|| {
            let file = self.path.with_extension("salt");
            if let Some(salt) = fs::read_to_string(&file).ok().filter(|salt| !salt.is_empty()) {
                return salt;
            }
            let salt = random_id();
            if let Err(error) = write_private(&file, salt.as_bytes()) {
                tracing::warn!("{error}");
            }
            salt
        })
    }

    fn append(&self, record: &Record) -> Result<()> {
        let mut line = serde_json::to_vec(record).expect("a record is JSON");
        line.push(b'\n');
        let mut slot = self.open.lock();
        let is_fresh = |open: &Open| open.since.elapsed() < REOPEN_AFTER && open.bytes < self.max_bytes;
        let mut open = slot.take().filter(is_fresh).map_or_else(|| self.reopen(), Ok)?;
        open.file.write_all(&line).cannot("write", &self.path)?;
        open.bytes += line.len() as u64;
        *slot = Some(open);
        Ok(())
    }

    fn reopen(&self) -> Result<Open> {
        if fs::metadata(&self.path).is_ok_and(|file| file.is_file() && file.len() >= self.max_bytes) {
            for age in (0..OLDER_FILES).rev() {
                // If this fails the log only grows longer.
                let _ = fs::rename(aged(&self.path, age), aged(&self.path, age + 1));
            }
        }
        let mut file = open_private(&self.path)?;
        let mut last = [b'\n'];
        let bytes = file.seek(SeekFrom::End(-1)).map_or(0, |at| at + 1);
        // A full disk can leave half a line, which must not spoil the next.
        if file.read_exact(&mut last).is_ok() && last != *b"\n" {
            file.write_all(b"\n").cannot("write", &self.path)?;
        }
        Ok(Open { file, bytes, since: Instant::now() })
    }
}

impl Audited<'_> {
    /// Writes that the call is about to run.
    pub fn announce(&self) -> Result<()> {
        self.audit.append(&self.record)
    }
}

impl Drop for Audited<'_> {
    fn drop(&mut self) {
        let call = &mut self.record.call;
        call.outcome = self.outcome;
        call.duration_ms = Some(self.began.elapsed().as_micros() as f64 / 1e3);
        if let Some(shown) = self.audit.recent.lock().iter_mut().rfind(|shown| shown.id == call.id) {
            shown.outcome = call.outcome;
            shown.duration_ms = call.duration_ms;
        }
        self.audit.activity.notify_one();
        if let Err(error) = self.audit.append(&self.record) {
            tracing::warn!("{error}");
        }
    }
}

/// A number of four digits or more may be a PIN or an account's.
fn with_long_numbers_as_text(value: &Value) -> Value {
    match value {
        Value::Number(number) if number.as_u64().is_some_and(|it| it >= 1000) => number.to_string().into(),
        Value::Array(items) => items.iter().map(with_long_numbers_as_text).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, it)| (name.clone(), with_long_numbers_as_text(it))).collect()
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use patchbay_config::{Home, home::create_private_dir};

    #[test]
    fn the_log_rotates_and_reads_back_across_its_files() {
        let folder = tempfile::tempdir().unwrap();
        let workspace = Workspace::at(folder.path(), Home::at(folder.path().join("home"))).unwrap();
        create_private_dir(&workspace.state_dir()).unwrap();
        fs::write(file(&workspace), r#"{"format":1,"id":"torn"#).unwrap();
        let audit = Audit { max_bytes: 1000, ..Audit::new(&workspace) };
        for number in 0..100 {
            let mut call = audit.begin("agent".into(), "s", "s__write", &json!({"number": number}), false);
            call.announce().unwrap();
            assert_eq!(read(&workspace, 1)[0].call.outcome, CallOutcome::Started);
            call.outcome = CallOutcome::Ok;
        }
        assert_eq!(fs::read_dir(workspace.state_dir()).unwrap().count(), 1 + OLDER_FILES);
        let latest = read(&workspace, 8);
        let numbers: Vec<_> = latest.iter().flat_map(|record| record.arguments["number"].as_u64()).collect();
        assert_eq!(numbers, (92..100).collect::<Vec<_>>());
        assert!(latest.iter().all(|record| record.call.outcome == CallOutcome::Ok));
    }
}
