//! The two notifications that are about a request in flight, and so belong to the link.

use super::{Id, Notification, Object};

pub const CANCELLED: &str = "notifications/cancelled";
pub const PROGRESS: &str = "notifications/progress";

pub fn cancellation(id: &Id) -> Notification {
    Notification::new(CANCELLED, &Object::default().with("requestId", &id.to_raw()))
}

/// The request that a `notifications/cancelled` is about.
pub fn cancelled_id(notice: &Notification) -> Option<Id> {
    Id::from_raw(notice.params.get_raw("requestId")?)
}
