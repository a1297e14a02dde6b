//! The features that a hub answers itself: code mode, and the tools that inspect the hub.
//!
//! Each is a handler, and reaches other tools only through the router, as any client does.

mod code_mode;
mod declarations;
mod inspection;
mod scripts;

use std::sync::Arc;

use patchbay_hub::router::{Handler, Services};
use patchbay_sessions::{ServerFiles, Sessions};

pub use crate::inspection::doctor::Report as DoctorReport;
use crate::{code_mode::CodeMode, inspection::Inspection, scripts::Scripts};

/// Every handler, in the order in which their tools are listed.
pub fn handlers(services: &Services, session_servers: ServerFiles) -> Vec<Arc<dyn Handler>> {
    let scripts = Arc::new(Scripts::new(services.binary.clone(), services.workspace.clone()));
    let sessions = Arc::new(Sessions::restore(services, session_servers));
    vec![
        Arc::new(Inspection { scripts: scripts.clone() }),
        Arc::new(CodeMode::new(scripts, sessions.clone())),
        sessions,
    ]
}
