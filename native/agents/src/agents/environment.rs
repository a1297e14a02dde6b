//! Making [`Places`] from a program's variables. Only the agents' profiles know which variables count.

use std::{env, ffi::OsString};

use super::Agent;
use crate::{Places, Result};

impl Places {
    pub fn from_env() -> Result<Self> {
        let mut places = Self::from_variables(&|name| env::var_os(name))?;
        places.working_folder = env::current_dir().ok();
        Ok(places)
    }

    /// The folders of a program that has these variables.
    pub fn from_variables(lookup: &dyn Fn(&str) -> Option<OsString>) -> Result<Self> {
        let path_variables: Vec<_> =
            Agent::ALL.iter().flat_map(|agent| agent.profile().path_variables).copied().collect();
        Self::look_up(lookup, &path_variables)
    }
}
