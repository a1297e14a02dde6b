//! The tools that look at the hub and at what it offers. They work when no server does.

mod check;
pub(crate) mod doctor;
mod machine;
mod mentions;
mod status;

use std::sync::Arc;

use patchbay_hub::router::{BuiltinTool, Handler};

use self::{doctor::Doctor, mentions::ExpandMentions, status::GetStatus};
use crate::scripts::Scripts;

pub(crate) struct Inspection {
    pub scripts: Arc<Scripts>,
}

impl Handler for Inspection {
    fn tools(self: Arc<Self>) -> Vec<BuiltinTool> {
        vec![
            BuiltinTool::new::<GetStatus, _>(&self),
            BuiltinTool::new::<Doctor, _>(&self),
            BuiltinTool::new::<ExpandMentions, _>(&self),
        ]
    }
}
