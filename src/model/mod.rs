//! The fake model: a loopback server that speaks four model APIs, tags every reply and reports every request.

mod ask;
mod dialect;
mod endpoint;
mod event;
mod part;
mod reply;
mod schema;
mod script;
mod server;
mod tag;
#[cfg(test)]
mod tests;
mod tool;

pub(crate) use ask::{Answer, AskError, ask};
pub(crate) use dialect::{Api, parts};
pub(crate) use event::{Event, Request};
pub(crate) use part::{Part, Role};
pub(crate) use script::{Behaviour, Cue};
pub(crate) use server::FakeModel;
pub(crate) use tag::tags;
