//! Who is calling: each connection, what belongs to it alone, and the way back to it during a call.

mod call_channel;
mod clients;
mod context;
mod roots;

pub(crate) use self::{
    call_channel::{CallChannel, InputRequest},
    clients::NewClient,
};
pub use self::{
    clients::{Client, Clients, USER},
    context::Context,
};
