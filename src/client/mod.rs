//! The client's seat: the reference client, and real clients driven through their bindings.

pub(crate) mod bound;
mod driver;
pub(crate) mod peer;
pub(crate) mod reference;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use crate::catalog::plan::{Action, Plan};
use crate::catalog::profile::Profile;
use crate::ledger::note::{Header, Note};
use crate::stage::{Halt, Stage};

/// A transcript that grows past this is a flood, and would fill the disk before the timeout.
const MAX_TRANSCRIPT_BYTES: u64 = 512 << 20;
const SIZE_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// What a client is asked to do.
pub(crate) struct Task<'a> {
    pub header: &'a Header,
    pub plan: &'a Plan,
    pub profile: &'a Profile,
    /// The carrier that the reference client must use.
    pub carrier: Option<&'a str>,
    pub options: &'a Map<String, Value>,
    pub meta: &'a Map<String, Value>,
}

/// The time that one step may take.
pub(crate) struct Deadline<'a> {
    stage: &'a Stage,
    allowed: Duration,
    start: Instant,
    size_checked: Instant,
    /// Another file that a program could flood.
    output: Option<&'a std::fs::File>,
}

impl<'a> Deadline<'a> {
    pub(crate) fn new(stage: &'a Stage, steps: usize) -> Self {
        let now = Instant::now();
        Self {
            stage,
            allowed: stage.timeout.saturating_mul(steps as u32),
            start: now,
            size_checked: now,
            output: None,
        }
    }

    fn watching(self, output: &'a std::fs::File) -> Self {
        Self { output: Some(output), ..self }
    }

    /// The next event, or `None` once its senders are gone.
    pub(crate) fn next<T>(&mut self, events: &Receiver<T>, awaited: &str) -> Result<Option<T>, Halt> {
        loop {
            let Some(left) = self.allowed.checked_sub(self.start.elapsed()) else {
                return Err(Halt::Trouble(format!(
                    "timed out after {:?} waiting for {awaited}; --timeout sets the limit",
                    self.allowed
                )));
            };
            if self.size_checked.elapsed() >= SIZE_CHECK_INTERVAL {
                self.size_checked = Instant::now();
                let files = self
                    .output
                    .map(std::fs::File::metadata)
                    .into_iter()
                    .chain([self.stage.transcript.metadata()]);
                if files.flatten().any(|file| file.len() > MAX_TRANSCRIPT_BYTES) {
                    let limit = MAX_TRANSCRIPT_BYTES >> 20;
                    return Err(Halt::Trouble(format!(
                        "a flood of output passed the limit of {limit} MiB while waiting for {awaited}"
                    )));
                }
            }
            match events.recv_timeout(left.min(SIZE_CHECK_INTERVAL)) {
                Ok(event) => return Ok(Some(event)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }
}

/// Runs the plan's steps in order, marking each in the transcript and naming it in any trouble.
fn each_step<'a>(
    stage: &Stage,
    plan: &'a Plan,
    mut act: impl FnMut(&'a Action) -> Result<(), Halt>,
) -> Result<(), Halt> {
    plan.actions.iter().try_for_each(|action| {
        stage.note(&Note::Step(action.to_string()));
        act(action).map_err(|halt| match halt {
            Halt::Trouble(trouble) => Halt::Trouble(format!("at the step `{action}`: {trouble}")),
            other => other,
        })
    })
}
