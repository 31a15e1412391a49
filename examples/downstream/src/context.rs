//! The text that the relay writes: standing context for a session, and an envelope for each message.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

/// The part of every session's context that is compiled in.
pub const BASE: &str = "You take part in a team's chat channel.\nAnswer in the thread where you were asked.";

/// One chat channel, which gets one ACP session.
pub struct Channel {
    pub name: String,
    pub folder: PathBuf,
    /// What the team has written for this channel.
    pub instructions: Vec<String>,
}

impl Channel {
    pub(crate) fn sections(&self) -> Vec<String> {
        let own =
            [format!("[Base]\n{BASE}"), format!("[Workspace]\nYour files are in {}.", self.folder.display())];
        let team = self.instructions.iter().map(|text| format!("[Team Instructions]\n{text}"));
        own.into_iter().chain(team).collect()
    }
}

pub(crate) fn envelope(message: &str) -> String {
    let (id, time) =
        (RandomState::new().hash_one(message), UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
    format!("[Event {id:016x} at {time}]\n{message}")
}
