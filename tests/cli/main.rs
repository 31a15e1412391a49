//! The command line, run as a user runs it.

mod check;
mod clients;
mod faults;
mod input;
mod probe;
#[path = "../support/profile.rs"]
mod profile;
mod project;
mod run;
mod snapshots;
