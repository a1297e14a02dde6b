//! Whether the user's files are meant, or one project's.

use std::path::Path;

use crate::Places;

/// Which files servers come from. A repository's never reach the user's config, where nobody would approve them.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The user's files, into `config.json`.
    User,
    /// The files in this workspace, into its `.patchbay.json`.
    Project(&'a Path),
}

impl<'a> Scope<'a> {
    /// The project whose settings count besides the user's.
    pub(crate) fn project_folder(self, places: &'a Places) -> Option<&'a Path> {
        match self {
            Self::Project(root) => Some(root),
            Self::User => places.working_folder.as_deref(),
        }
    }
}
