//! The transcript: the one record that every verdict is made from.

mod entry;

pub(crate) use entry::*;
