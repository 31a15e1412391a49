//! The recording proxy.

mod leash;
mod pipes;
pub(crate) mod reap;
mod recorder;
mod stderr;
mod supervisor;
mod tap;
#[cfg(test)]
mod tests;
mod watched;

pub(crate) use leash::{Leash, make_fifo, open_fifo};
pub(crate) use recorder::{Recording, exit_like, record, record_hiding};
pub(crate) use supervisor::ENDING_SIGNALS;
pub(crate) use tap::Tap;
pub(crate) use watched::Watch;
