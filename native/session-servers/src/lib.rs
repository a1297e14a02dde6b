//! The source of the Python, Node and Smalltalk session servers, as data.
//!
//! Only the binary and the addon depend on it, so editing a server rebuilds nothing else.

/// Each file's kind of session, name and text.
pub const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/servers.rs"));
