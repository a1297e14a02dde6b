//! The list of sessions, and which of them a name means to whom.
//!
//! The user's sessions, and the one that the user has selected, are there for every agent. One that an
//! agent has started is there for that agent and the user alone. When its agent has left it is an
//! orphan, which an agent of the same name can take up by naming its id:
//!
//! ```text
//! claude-code  session: "python"     starts python-1
//! codex        session: "python"     starts python-2, and does not see python-1
//!              claude-code is restarted
//! claude-code  session: "python"     starts python-3, since this may be another conversation
//! claude-code  session: "python-1"   takes it up
//! ```

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use patchbay_client::liveness;
use patchbay_config::Home;
use patchbay_hub::callers::{Client, USER};
use patchbay_tool::{ErrorCode, Failure};

use crate::{
    kinds::DEBUG,
    live::LiveSession,
    store::{Agent, Stored},
};

/// Names the user's choice.
pub const ACTIVE: &str = "active";
const MAX_STOPPED_IDS: usize = 256;
const MAX_LOST: usize = 32;

/// Who is looking at the sessions.
pub(crate) struct Viewer {
    /// `None` for the user.
    pub agent: Option<Agent>,
    /// It stands for every stateless HTTP client of its name.
    is_shared_by_name: bool,
    /// The keys of the agents that are connected.
    pub connected: Vec<String>,
    home: Home,
}

impl Viewer {
    pub fn new(client: Option<&Client>, connected: Vec<String>, home: Home) -> Self {
        let agent = client.filter(|client| !client.is_operator).map(|client| Agent {
            key: client.context.key.clone(),
            name: client.author(),
            has_lasting_key: client.has_lasting_key,
        });
        Self {
            agent,
            is_shared_by_name: client.is_some_and(|client| client.is_shared_by_name),
            connected,
            home,
        }
    }

    /// Stands for it among a session's users.
    pub fn key(&self) -> &str {
        self.agent.as_ref().map_or(USER, |agent| &agent.key)
    }

    /// An agent on HTTP gets a new key from each hub, and is known again by its name.
    pub fn owns(&self, session: &LiveSession) -> bool {
        match (&self.agent, session.owner()) {
            (Some(agent), Some(owner)) => {
                let is_keyless = !agent.has_lasting_key && !owner.has_lasting_key;
                agent.key == owner.key
                    || is_keyless
                        && (self.is_shared_by_name || session.is_inherited())
                        && self.may_adopt(session)
            }
            (agent, owner) => agent.is_none() && owner.is_none(),
        }
    }

    pub fn sees_owner_disconnected(&self, session: &LiveSession) -> bool {
        session.owner().is_some_and(|owner| !self.connected.contains(&owner.key))
    }

    pub fn sees_orphan(&self, session: &LiveSession) -> bool {
        self.sees_owner_disconnected(session)
            && session.owner().is_some_and(|owner| !liveness::is_alive(&self.home, &owner.key))
    }

    pub fn may_adopt(&self, session: &LiveSession) -> bool {
        let is_namesake = |agent: &Agent| session.owner().is_some_and(|owner| owner.name == agent.name);
        self.agent.as_ref().is_some_and(is_namesake) && self.sees_orphan(session)
    }

    fn has_used(&self, session: &LiveSession) -> bool {
        let users = session.facts().users;
        users.contains(self.key())
            || self.owns(session) && session.owner().is_some_and(|it| users.contains(&it.key))
    }
}

#[derive(Default)]
pub(crate) struct Roster {
    /// Oldest first.
    pub all: Vec<Arc<LiveSession>>,
    selected: Option<String>,
    counts: BTreeMap<String, u32>,
    stopped: VecDeque<String>,
}

impl Roster {
    pub fn restored(stored: Stored, all: Vec<Arc<LiveSession>>) -> Self {
        let selected = stored.selected.filter(|id| all.iter().any(|session| session.id == *id));
        Self { all, selected, counts: stored.counts, stopped: stored.stopped }
    }

    pub fn stored(&self) -> Stored {
        Stored {
            counts: self.counts.clone(),
            stopped: self.stopped.clone(),
            selected: self.selected.clone(),
            sessions: self.all.iter().map(|session| session.stored()).collect(),
            ..Stored::default()
        }
    }

    pub fn next_id(&mut self, kind: &str) -> String {
        let count = self.counts.entry(kind.to_owned()).or_default();
        *count += 1;
        format!("{kind}-{count}")
    }

    pub fn visible<'a>(&'a self, viewer: &Viewer) -> impl Iterator<Item = &'a Arc<LiveSession>> {
        self.all
            .iter()
            .filter(|session| self.is_reachable_by_kind(session, viewer) || viewer.may_adopt(session))
    }

    /// Whether the viewer may reach it without naming its id.
    fn is_reachable_by_kind(&self, session: &LiveSession, viewer: &Viewer) -> bool {
        viewer.agent.is_none()
            || viewer.owns(session)
            || session.is_users()
            || session.is_shared_server()
            || self.selected.as_ref() == Some(&session.id)
    }

    /// The one that the user has selected, else the one that became the viewer's when it had none.
    pub fn active(&self, viewer: &Viewer) -> Option<&Arc<LiveSession>> {
        if let Some(id) = &self.selected {
            return self.all.iter().find(|session| session.id == *id);
        }
        let is_default = |session: &&Arc<LiveSession>| {
            session.facts().is_default && (viewer.agent.is_none() || viewer.owns(session))
        };
        self.all.iter().filter(is_default).min_by_key(|session| session.is_lost())
    }

    /// By `"active"`, its id, or its kind.
    pub fn find(&self, name: &str, viewer: &Viewer) -> Result<Arc<LiveSession>, Failure> {
        let found = match name {
            ACTIVE => self.active(viewer),
            _ => (self.visible(viewer).find(|session| session.id == name))
                .or_else(|| self.of_kind(name, viewer))
                .or_else(|| {
                    self.visible(viewer).filter(|session| session.kind == name && session.is_lost()).last()
                }),
        };
        found.cloned().ok_or_else(|| self.missing(name, viewer))
    }

    /// A lost one counts only for those who have used it, until they have been told.
    pub fn of_kind(&self, kind: &str, viewer: &Viewer) -> Option<&Arc<LiveSession>> {
        let active = self.active(viewer).map(|session| &session.id);
        let counts = |session: &&Arc<LiveSession>| {
            session.kind == kind
                && self.is_reachable_by_kind(session, viewer)
                && (!session.is_lost() || viewer.has_used(session))
        };
        // An agent stays with its own variables, whatever the user then starts.
        let rank = |session: &&Arc<LiveSession>| {
            let is_agents_own = viewer.agent.is_some() && viewer.owns(session);
            // Of the debuggers that `debug` has started, the newest is meant.
            let is_started_debugger = kind == DEBUG && session.host().is_some();
            (
                is_agents_own,
                is_started_debugger || active == Some(&session.id),
                viewer.owns(session),
                session.is_lost(),
            )
        };
        self.all.iter().filter(counts).max_by_key(rank)
    }

    pub fn missing(&self, name: &str, viewer: &Viewer) -> Failure {
        let is_gone = self.all.iter().all(|session| session.id != name);
        if let Some(kind) =
            self.kind_of_id(name).filter(|_| is_gone && !self.stopped.iter().any(|id| id == name))
        {
            return crate::live::loss(name, kind, "it has ended");
        }
        let ids: Vec<_> = self.visible(viewer).map(|session| session.id.as_str()).collect();
        let message = match name {
            ACTIVE => "no session selected".into(),
            _ if !is_gone => format!("the session {name} is another agent's"),
            _ if self.kind_of_id(name).is_some() => format!("the session {name} was stopped"),
            _ => format!("there is no session `{name:.80}`"),
        };
        Failure::new(ErrorCode::NoSession, message)
            .fixes((!ids.is_empty()).then(|| format!("Name one of {}.", ids.join(", "))))
            .fix("The user can start or select one in the Sessions view, or with `patchbay session`.")
            .fix("A kind, such as `session: \"python\"`, starts one.")
    }

    /// `None` unless some session has had this id.
    fn kind_of_id<'a>(&self, id: &'a str) -> Option<&'a str> {
        let (kind, number) = id.rsplit_once('-')?;
        (1..=*self.counts.get(kind)?).contains(&number.parse().ok()?).then_some(kind)
    }

    /// Makes it its starter's active one, if that has none.
    pub fn add(&mut self, session: Arc<LiveSession>, starter: &Viewer) {
        // It takes the place of the starter's lost ones, unless someone here has yet to hear of the loss.
        let is_awaited = |lost: &LiveSession| {
            lost.facts().users.iter().any(|key| key != starter.key() && starter.connected.contains(key))
        };
        self.remove(|it| it.kind == session.kind && it.is_lost() && starter.owns(it) && !is_awaited(it));
        let lost: Vec<_> = self.all.iter().filter(|it| it.is_lost()).map(|it| it.id.clone()).collect();
        self.remove(|it| lost[..lost.len().saturating_sub(MAX_LOST)].contains(&it.id));

        if starter.agent.is_some() {
            let has_active = self.active(starter).is_some_and(|active| !active.is_lost());
            session.update(|record| record.facts.is_default = !has_active);
        } else if self.selected.is_none() || self.active(starter).is_some_and(|active| active.is_lost()) {
            self.selected = Some(session.id.clone());
        }
        self.all.push(session);
    }

    pub fn selected(&self) -> Option<&str> {
        self.selected.as_deref()
    }

    pub fn select(&mut self, id: Option<String>) {
        self.selected = id;
        for session in &self.all {
            session.update(|record| record.facts.is_default = false);
        }
    }

    /// Forgets sessions. Whoever names one later is told that it is lost.
    pub fn remove(&mut self, is_gone: impl Fn(&LiveSession) -> bool) -> Vec<Arc<LiveSession>> {
        let gone: Vec<_> = self.all.extract_if(.., |session| is_gone(session)).collect();
        self.selected.take_if(|id| gone.iter().any(|session| session.id == *id));
        gone
    }

    /// Forgets sessions that were ended on purpose.
    pub fn remove_stopped(&mut self, is_stopped: impl Fn(&LiveSession) -> bool) {
        for session in self.remove(is_stopped) {
            if self.stopped.len() == MAX_STOPPED_IDS {
                self.stopped.pop_front();
            }
            self.stopped.push_back(session.id.clone());
        }
    }
}
