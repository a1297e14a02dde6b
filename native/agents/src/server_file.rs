//! A config file that lists MCP servers by name.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::{
    Error, Result,
    shared_file::check_shareable,
    syntax::{Member, Section, Syntax},
    text_file,
    tool_limits::SWITCHES,
};

#[derive(Clone, Debug, PartialEq)]
pub struct ServerFile {
    path: PathBuf,
    /// Where the servers may be. A file with none of these gets the first.
    sections: Vec<Section>,
    /// It is a workspace's, and so gets committed.
    is_shared: bool,
}

impl ServerFile {
    /// Patchbay's own `config.json` or `.patchbay.json`.
    pub fn patchbay(path: impl Into<PathBuf>) -> Self {
        Self::new(path.into(), &["mcpServers", "servers"])
    }

    /// A workspace's `.patchbay.json`.
    pub fn of_project(root: &Path) -> Result<Self> {
        Self { is_shared: true, ..Self::patchbay(root.join(".patchbay.json")) }.inside(root)
    }

    /// A repository can hold links, by which it would read or write the user's own files.
    pub(crate) fn inside(self, root: &Path) -> Result<Self> {
        let existing = self.path.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(root);
        match (patchbay_files::canonicalize(existing), patchbay_files::canonicalize(root)) {
            (Ok(real), Ok(root)) if real.starts_with(&root) => Ok(self),
            _ => {
                Err(self.refusal("it is a link that leads out of the workspace; make it a plain file".into()))
            }
        }
    }

    pub(crate) fn new(path: PathBuf, keys: &[&str]) -> Self {
        Self { path, sections: keys.iter().map(|key| Section::new(&[key])).collect(), is_shared: false }
    }

    /// The same file, with its servers in another place.
    pub(crate) fn with_section(self, section: Section) -> Self {
        Self { sections: vec![section], ..self }
    }

    pub(crate) fn section(&self) -> &Section {
        &self.sections[0]
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn document(&self) -> Result<Map<String, Value>> {
        self.parse(&text_file::read(&self.path)?)
    }

    pub fn servers(&self) -> Result<Map<String, Value>> {
        self.servers_in(&self.document()?)
    }

    pub(crate) fn servers_in(&self, document: &Map<String, Value>) -> Result<Map<String, Value>> {
        let mut servers = Map::new();
        for section in &self.sections {
            let members = section.members_in(document).map_err(|reason| self.refusal(reason))?;
            servers.extend(members.cloned().unwrap_or_default());
        }
        Ok(servers)
    }

    pub fn get(&self, name: &str) -> Result<Option<Value>> {
        Ok(self.servers()?.remove(name))
    }

    /// Fails if the name is taken, or if a workspace's file would get a secret.
    pub fn add(&self, name: &str, entry: &Value) -> Result<()> {
        if self.is_shared {
            check_shareable(entry, "").map_err(|reason| self.refusal(reason))?;
        }
        self.add_checked(name, entry)
    }

    /// For an entry that the caller has already checked for secrets.
    pub(crate) fn add_checked(&self, name: &str, entry: &Value) -> Result<()> {
        let member = Member::new(entry.clone());
        let taken = || {
            self.refusal(format!(
                "it has a server named `{name}` already; remove that, or choose another name"
            ))
        };
        self.change(
            name,
            |current| if current.is_none() { Ok(Change::Put(member.clone())) } else { Err(taken()) },
        )
        .map(drop)
    }

    /// Returns whether there was such a server.
    pub fn remove(&self, name: &str) -> Result<bool> {
        self.change(name, |_| Ok(Change::Remove))
    }

    /// The line, from 1, on which a server's entry begins.
    pub fn line_of(&self, name: &str) -> Result<Option<usize>> {
        let text = text_file::read(&self.path)?;
        Ok(self.syntax().line_of(&text, self.section_of(&self.parse(&text)?, name), name))
    }

    /// Switches a server off or on. The rest of its entry, with any comments, stays as it is written.
    pub fn set_disabled(&self, name: &str, is_disabled: bool) -> Result<()> {
        const FIELD: &str = "disabled";
        let entry = self.get(name)?.ok_or_else(|| self.refusal(format!("it has no server `{name}`")))?;
        // Such an entry only switches off a server of another file.
        if !is_disabled && entry.as_object().is_some_and(|fields| fields.keys().all(|key| key == FIELD)) {
            return self.remove(name).map(drop);
        }
        let syntax = self.syntax();
        let edit = |text: &str, fields: &Section| {
            let mut rest = text.to_owned();
            for field in [FIELD].into_iter().chain(SWITCHES) {
                rest = syntax.remove(&rest, fields, field)?.map_or(rest, |(rest, _)| rest);
            }
            if is_disabled {
                syntax.insert(&rest, fields, FIELD, &Member::new(true.into()))
            } else {
                Ok(rest)
            }
        };
        text_file::rewrite(&self.path, |text| {
            let fields = self.section_of(&self.parse(text)?, name).inside(name);
            edit(text, &fields).map(Some).map_err(|reason| self.refusal(reason))
        })
        .map(drop)
    }

    /// The entry as it is written, and where.
    pub(crate) fn member(&self, name: &str) -> Result<Option<Member>> {
        let text = text_file::read(&self.path)?;
        let cut = self.syntax().remove(&text, self.section_of(&self.parse(&text)?, name), name);
        Ok(cut.map_err(|reason| self.refusal(reason))?.map(|(_, member)| member))
    }

    /// Applies what `decide` makes of the entry as it is at the moment of writing. Returns whether it wrote.
    pub(crate) fn change(
        &self,
        name: &str,
        decide: impl Fn(Option<&Value>) -> Result<Change>,
    ) -> Result<bool> {
        let syntax = self.syntax();
        text_file::rewrite(&self.path, |text| {
            let document = self.parse(text)?;
            let section = self.section_of(&document, name);
            let servers = section.members_in(&document).ok().flatten();
            let edited = match decide(servers.and_then(|servers| servers.get(name)))? {
                Change::Keep => Ok(None),
                Change::Remove => syntax.remove(text, section, name).map(|cut| cut.map(|(rest, _)| rest)),
                Change::Put(member) => syntax
                    .remove(text, section, name)
                    .and_then(|cut| match cut {
                        Some((rest, old)) => {
                            syntax.insert(&rest, section, name, &Member { before: old.before, ..member })
                        }
                        None => syntax.insert(text, section, name, &member),
                    })
                    .map(Some),
            };
            edited.map_err(|reason| self.refusal(reason))
        })
    }

    pub(crate) fn has_section(&self) -> Result<bool> {
        let document = self.document()?;
        Ok(self.sections.iter().any(|section| section.is_in(&document)))
    }

    pub(crate) fn remove_empty_section(&self) -> Result<bool> {
        text_file::rewrite(&self.path, |text| Ok(self.syntax().without_empty(text, self.section())))
    }

    pub(crate) fn refusal(&self, reason: String) -> Error {
        Error::refused(&self.path, reason)
    }

    fn section_of(&self, document: &Map<String, Value>, name: &str) -> &Section {
        let holds = |section: &&Section| matches!(section.members_in(document), Ok(Some(members)) if members.contains_key(name));
        let first_present = || self.sections.iter().find(|section| section.is_in(document));
        self.sections.iter().find(holds).or_else(first_present).unwrap_or(self.section())
    }

    fn parse(&self, text: &str) -> Result<Map<String, Value>> {
        self.syntax().parse(text).map_err(|reason| self.refusal(reason))
    }

    fn syntax(&self) -> Syntax {
        if self.path.extension().is_some_and(|extension| extension == "toml") {
            Syntax::Toml
        } else {
            Syntax::Json
        }
    }
}

pub(crate) enum Change {
    Keep,
    Put(Member),
    Remove,
}
