//! JSON-RPC, one message to a line, with payloads left as raw JSON.
//!
//! This layer frames and correlates. It never starts or ends a process.

mod in_flight;
mod link;
mod message;
mod notices;
mod outbox;
mod reader;
mod salvage;

pub use in_flight::InFlight;
pub use link::{Cause, Incoming, Inlet, Link, LinkError, OnProgress, Pending};
pub use message::{Id, Message, Notification, Object, Outcome, Raw, Request, Response, RpcError, raw};
pub use notices::{CANCELLED, PROGRESS};
pub use notices::{cancellation, cancelled_id};
pub use outbox::{Outbox, Queue};
pub use reader::{Frame, FrameReader};
pub use salvage::from_json;

use patchbay_tool::{ErrorCode, Failure};

/// The most that one message may hold, in either direction.
pub const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// The failure for a request or result over [`MAX_MESSAGE_BYTES`].
pub fn too_large(what: &str) -> Failure {
    let limit = MAX_MESSAGE_BYTES >> 20;
    Failure::new(ErrorCode::TooLarge, format!("the {what} is over the limit of {limit} MiB for one message"))
        .fix("Send or ask for less at a time, for instance with `limit` or `scope`.")
}
