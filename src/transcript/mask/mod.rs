//! Keeps secrets out of everything that is written. `docs/transcript.md` lists what counts as one.

mod arguments;
mod clues;
mod names;
mod place;
mod secrets;
mod structure;
mod text;

pub(crate) use arguments::arguments;
pub(crate) use secrets::Secrets;
pub(super) use structure::JsonMasker;
pub(crate) use text::text;

/// What stands in for a secret. No pattern matches it, so masking twice changes nothing more.
pub(super) const MASK: &str = "[masked]";
