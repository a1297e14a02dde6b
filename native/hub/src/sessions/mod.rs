//! The sessions that keep their state between calls, and which of them the user has selected.

pub(crate) mod kinds;
mod live;
mod transcript;

use std::{collections::HashMap, sync::Arc};

use futures_util::future::join_all;
use parking_lot::Mutex;
use patchbay_tool::{ErrorCode, Failure};
use serde_json::json;

pub(crate) use self::live::{EVALUATE, Live};
use self::{
    kinds::{DEBUG, Kind},
    live::Backend,
};
use crate::{
    DebugSession, Editor, Workspace, default_route,
    mounts::Mounts,
    router::Call,
    status::{SessionState, SessionStatus},
};

const MAX_SESSIONS: usize = 16;
/// Names the user's choice.
const ACTIVE: &str = "active";

pub(crate) struct Sessions {
    workspace: Workspace,
    mounts: Arc<Mounts>,
    editor: Option<Arc<dyn Editor>>,
    state: Mutex<State>,
    /// Two calls that each want a Python session get the same one.
    starting: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    all: Vec<Arc<Live>>,
    active: Option<Arc<Live>>,
    /// How many of each kind there have been.
    counts: HashMap<String, u32>,
}

impl State {
    fn is_active(&self, session: &Arc<Live>) -> bool {
        self.active.as_ref().is_some_and(|active| Arc::ptr_eq(active, session))
    }

    /// By its id, or by its kind: the active one, else the latest that has its state.
    fn find(&self, name: &str) -> Option<Arc<Live>> {
        let of_kind = self.all.iter().filter(|it| it.kind == name);
        let best = || of_kind.max_by_key(|it| (!it.is_mourned(), self.is_active(it), !it.is_lost()));
        self.all.iter().find(|it| it.id == name).or_else(best).cloned()
    }

    fn remove(&mut self, is_gone: impl Fn(&Arc<Live>) -> bool) {
        self.all.retain(|it| !is_gone(it));
        self.active.take_if(|it| is_gone(it));
    }
}

impl Sessions {
    pub fn new(workspace: Workspace, mounts: Arc<Mounts>, editor: Option<Arc<dyn Editor>>) -> Self {
        Self { workspace, mounts, editor, state: Mutex::default(), starting: Default::default() }
    }

    pub fn statuses(&self) -> Vec<SessionStatus> {
        let state = self.state.lock();
        state.all.iter().map(|it| it.status(state.is_active(it))).collect()
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        let tools = state.active.iter().flat_map(|active| active.tools());
        self.mounts.set_stand_ins(tools.map(|tool| tool.name.clone()).collect());
        result
    }

    /// A session that exists: `"active"`, an id or a kind.
    pub fn find(&self, name: &str) -> Result<Arc<Live>, Failure> {
        let state = self.state.lock();
        let found = if name == ACTIVE { state.active.clone() } else { state.find(name) };
        found.ok_or_else(|| {
            let ids: Vec<_> = state.all.iter().map(|it| it.id.as_str()).collect();
            let message = if name == ACTIVE {
                "no session selected".into()
            } else {
                format!("there is no session `{name:.80}`")
            };
            Failure::new(ErrorCode::NoSession, message)
                .fixes((!ids.is_empty()).then(|| format!("Name one of {}.", ids.join(", "))))
                .fix("The user can start or select one in the Sessions view, or with `patchbay session`.")
                .fix("A kind, such as `session: \"python\"`, starts one.")
        })
    }

    /// The active session, if it answers this tool in the engine's place.
    pub fn standing_in_for(&self, tool: &str) -> Option<Arc<Live>> {
        self.state.lock().active.clone().filter(|active| active.tools().iter().any(|it| it.name == tool))
    }

    /// The session that `name` stands for, started if need be, and whether it was.
    pub async fn resolve(&self, call: &Call, name: &str, code: &str) -> Result<(Arc<Live>, bool), Failure> {
        // A loss is told once before a new session takes the place of the old.
        let usable = || self.find(name).ok().filter(|it| it.kind != name || !it.is_mourned());
        let what = json!({"session": name, "code": code});
        if let Some(session) = usable() {
            return call.admit_to_session(&session, EVALUATE, &what).await.map(|()| (session, false));
        }
        let registry = self.mounts.reload().await;
        let is_id = name.rsplit_once('-').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
        let kind = Kind::named(name, &registry).map_err(|failure| match self.find(name) {
            Err(missing) if name == ACTIVE || is_id => missing,
            _ => failure,
        })?;
        call.admit_to_start(kind.name(), &what).await?;
        let _starting = self.starting.lock().await;
        match usable() {
            Some(session) => Ok((session, false)),
            None => Ok((self.launch(call, &kind).await?, true)),
        }
    }

    /// Starts a session. A kind that has no copies gives the one that runs.
    pub async fn start(&self, call: &Call, kind: &str) -> Result<SessionStatus, Failure> {
        let kind = Kind::named(kind, &*self.mounts.reload().await)?;
        call.admit_to_start(kind.name(), &json!({"session": kind.name()})).await?;
        let _starting = self.starting.lock().await;
        let session = match self.find(kind.name()).ok().filter(|it| !kind.has_copies() && !it.is_lost()) {
            Some(running) => running,
            None => self.launch(call, &kind).await?,
        };
        Ok(session.status(self.state.lock().is_active(&session)))
    }

    async fn launch(&self, call: &Call, kind: &Kind) -> Result<Arc<Live>, Failure> {
        default_route::require_workspace(&self.workspace)?;
        if self.statuses().iter().filter(|it| it.holds_state()).count() >= MAX_SESSIONS {
            return Err(Failure::new(ErrorCode::TooLarge, format!("{MAX_SESSIONS} sessions are running"))
                .fix("`stop_session` ends one."));
        }
        let (server, detail) = kind.start(call, self.mounts.signals.clone()).await?;
        let connection = server.session().await?;
        let tools = server.catalogue().unwrap_or_default().tools.clone();
        if tools.iter().all(|tool| tool.name != EVALUATE) {
            let message =
                format!("the server `{}` has no tool `{EVALUATE}`, so it cannot be a session", server.name);
            return Err(
                Failure::new(ErrorCode::ServerUnavailable, message).fix("Remove `session` from its entry.")
            );
        }
        let starter = (!call.back.client.is_operator).then(|| call.back.client.author());
        let session = self.change(|state| {
            state.remove(|it| it.kind == kind.name() && it.is_lost());
            self.add(state, kind.name(), starter, Backend::Server { server, connection, tools })
        });
        session.update(|record| record.detail = detail);
        let watched = session.clone();
        tokio::spawn(async move { watched.watch().await });
        Ok(session)
    }

    fn add(&self, state: &mut State, kind: &str, starter: Option<String>, backend: Backend) -> Arc<Live> {
        let count = state.counts.entry(kind.to_owned()).and_modify(|count| *count += 1).or_insert(1);
        let changed = self.mounts.signals.changed.clone();
        let session = Arc::new(Live::new(format!("{kind}-{count}"), kind, starter, backend, changed));
        state.all.push(session.clone());
        state.active.get_or_insert_with(|| session.clone());
        session
    }

    pub fn select(&self, name: Option<&str>) -> Result<(), Failure> {
        let chosen = name.map(|name| self.find(name)).transpose()?;
        self.change(|state| state.active = chosen);
        Ok(())
    }

    pub fn transcript(&self, name: &str) -> Result<String, Failure> {
        Ok(self.find(name)?.record.lock().transcript.to_string())
    }

    /// Ends a session. An agent may end only what an agent has started.
    pub async fn stop(&self, call: &Call, name: &str) -> Result<(), Failure> {
        let session = self.find(name)?;
        let is_lost = session.is_lost();
        let server = match &session.backend {
            Backend::Server { server, .. }
                if is_lost || session.starter.is_some() || call.back.client.is_operator =>
            {
                server
            }
            _ => {
                let failure = Failure::new(ErrorCode::Denied, format!("{} is the user's", session.id));
                return Err(
                    failure.fix("The user can end it in the editor, or with `patchbay session stop`.")
                );
            }
        };
        self.change(|state| state.remove(|it| Arc::ptr_eq(it, &session)));
        server.stop().await;
        // A configured server is there for its other tools too.
        if self.mounts.registry().mount_named(&session.kind).is_some_and(|it| Arc::ptr_eq(&it.server, server))
        {
            server.resume().await
        } else {
            Ok(())
        }
    }

    pub async fn stop_all(&self) {
        let all = self.change(|state| std::mem::take(state).all);
        let servers = all.iter().filter_map(|it| {
            if let Backend::Server { server, .. } = &it.backend { Some(server) } else { None }
        });
        join_all(servers.map(|server| server.stop())).await;
    }

    /// Takes the editor's whole list of debug sessions.
    pub fn follow_debuggers(&self, running: &[DebugSession]) {
        let Some(editor) = &self.editor else { return };
        let key_of = |session: &Live| {
            if let Backend::Debugger { key, .. } = &session.backend { Some(key.clone()) } else { None }
        };
        self.change(|state| {
            state.remove(|it| {
                key_of(it).is_some_and(|key| running.iter().all(|debugger| debugger.key != key))
            });
            for DebugSession { key, name, paused_at } in running {
                let known = state.all.iter().find(|it| key_of(it).as_ref() == Some(key)).cloned();
                let backend = || Backend::Debugger { key: key.clone(), editor: editor.clone() };
                known.unwrap_or_else(|| self.add(state, DEBUG, None, backend())).update(|record| {
                    (record.state, record.detail) = match paused_at {
                        Some(place) => (SessionState::Paused, format!("{name}, at {place}")),
                        None => (SessionState::Running, name.clone()),
                    };
                });
            }
        });
    }
}
