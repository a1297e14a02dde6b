//! Where a client with no folder of its own goes, such as Claude Desktop.
//!
//! Each editor window holds a lock for each workspace that it has open. As with ownership the
//! lock is the truth, so the claim of a window that was killed lapses by itself.

use std::{collections::BTreeSet, fs, path::PathBuf};

use patchbay_config::{
    Home, Workspace,
    home::{Lock, create_private_dir, entries, read_state, write_state},
    ids::random_id,
};
use patchbay_protocol::Result;
use patchbay_tool::{ErrorCode, Failure};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// The default route at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DefaultRoute {
    /// A window has claimed it for this workspace.
    Claimed(PathBuf),
    /// Nobody has claimed it, and this is the one workspace open.
    Lone(PathBuf),
    /// Nobody has claimed it, and none or several are open.
    Undecided(Vec<PathBuf>),
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    window: String,
    workspace: PathBuf,
}

impl Record {
    fn is_live(&self, home: &Home) -> bool {
        Lock::is_held(&window_file(home, &self.window, "lock"))
    }
}

impl DefaultRoute {
    pub fn now(home: &Home) -> Self {
        if let Some(claim) = read_state::<Record>(&claim_file(home)).filter(|claim| claim.is_live(home)) {
            return Self::Claimed(claim.workspace);
        }
        let open: BTreeSet<_> = windows(home).filter(|it| it.is_live(home)).map(|it| it.workspace).collect();
        match <[_; 1]>::try_from(Vec::from_iter(open)) {
            Ok([lone]) => Self::Lone(lone),
            Err(open) => Self::Undecided(open),
        }
    }

    pub(crate) fn workspace(self, home: &Home) -> Result<Workspace> {
        match self {
            Self::Claimed(root) | Self::Lone(root) => Ok(Workspace::recorded(root, home.clone())),
            Self::Undecided(_) => Workspace::vacant(home.clone()),
        }
    }
}

/// Says, until dropped, that a window has a workspace open.
pub struct Presence {
    home: Home,
    record: Record,
    _lock: Lock,
}

impl Presence {
    pub fn announce(workspace: &Workspace) -> Result<Self> {
        let home = workspace.home().clone();
        create_private_dir(&home.windows_dir())?;
        windows(&home).filter(|it| !it.is_live(&home)).for_each(|killed| forget(&home, &killed.window));

        let record = Record { format: FORMAT, window: random_id(), workspace: workspace.root().into() };
        let lock = Lock::wait_for(&window_file(&home, &record.window, "lock"))?;
        write_state(&window_file(&home, &record.window, "json"), &record)?;
        Ok(Self { home, record, _lock: lock })
    }

    /// Takes the default route, from any other window too.
    pub fn claim(&self) -> Result<()> {
        write_state(&claim_file(&self.home), &self.record)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        forget(&self.home, &self.record.window);
    }
}

/// Fails with the way to choose a workspace, if this one is only the placeholder for none.
pub fn require_workspace(workspace: &Workspace) -> Result<(), Failure> {
    if !workspace.is_vacant() {
        return Ok(());
    }
    let (situation, fix) = match DefaultRoute::now(workspace.home()) {
        DefaultRoute::Undecided(open) if open.is_empty() => (
            "no editor window has a project open".to_owned(),
            "Ask the user to open the project in the editor.",
        ),
        DefaultRoute::Undecided(open) => {
            let roots: Vec<_> = open.iter().map(|root| root.to_string_lossy()).collect();
            let fix = "Ask the user to run \"Patchbay: Take Ownership\" in the window that they mean.";
            (format!("several are open: {}", roots.join(", ")), fix)
        }
        _ => ("one was chosen a moment ago".to_owned(), "Call again."),
    };
    Err(Failure::new(
        ErrorCode::NoWorkspace,
        format!("this client has no workspace of its own, and {situation}"),
    )
    .fix(fix)
    .fix("Or start Patchbay as `patchbay mcp --workspace DIR` in this client's config."))
}

fn windows(home: &Home) -> impl Iterator<Item = Record> {
    let files = entries(&home.windows_dir()).filter(|file| file.extension().is_some_and(|it| it == "json"));
    files.filter_map(|file| read_state(&file))
}

fn forget(home: &Home, window: &str) {
    for extension in ["json", "lock"] {
        let _ = fs::remove_file(window_file(home, window, extension));
    }
}

fn window_file(home: &Home, window: &str, extension: &str) -> PathBuf {
    home.windows_dir().join(window).with_extension(extension)
}

fn claim_file(home: &Home) -> PathBuf {
    home.path().join("default-route.json")
}
