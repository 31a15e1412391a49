//! A conformance and regression harness for how system prompts travel over the Agent Client Protocol.

mod acp;
mod catalog;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod client;
mod json;
mod ledger;
#[path = "../mock-agent/mod.rs"]
mod mock;
mod model;
mod proxy;
mod report;
mod rules;
mod runner;
mod snapshot;
mod stage;
mod text;
mod transcript;
mod verdict;
mod wire;
