//! The index through its public API, on real folders. One binary, since each takes long to link.

mod bounds;
mod dependencies;
mod early;
mod files;
mod incremental;
mod markers;
mod order;
mod queries;
mod routes;
mod store;
mod support;
