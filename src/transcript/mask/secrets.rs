//! Remembers the secrets that a program was given, since it may print them in a form that no pattern knows.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::MASK;

/// Shorter values, such as `1` or `debug`, would match all over the place.
const LENGTHS: RangeInclusive<usize> = 8..=4096;
const COUNT_LIMIT: usize = 256;

/// The values masked so far on one connection, longest first. Clones share them.
#[derive(Clone, Default)]
pub(in crate::transcript) struct Secrets(Arc<Mutex<Vec<String>>>);

impl Secrets {
    pub(super) fn remember(&self, secret: &str) {
        let mut known = self.known();
        for value in [secret, secret.strip_prefix("Bearer ").unwrap_or_default()] {
            let is_wanted = LENGTHS.contains(&value.len()) && known.len() < COUNT_LIMIT && value != MASK;
            if is_wanted && !known.iter().any(|other| other == value) {
                let index = known.partition_point(|other| other.len() > value.len());
                known.insert(index, value.to_owned());
            }
        }
    }

    /// Masks text, and every remembered value in it.
    pub fn scrub(&self, text: &str) -> String {
        let scrubbed = self.known().iter().fold(text.to_owned(), |text, secret| {
            if text.contains(secret) { text.replace(secret, MASK) } else { text }
        });
        super::text(&scrubbed).into_owned()
    }

    /// Like [`Self::scrub`], and masks the JSON that a line of a log often ends with.
    pub fn scrub_log(&self, text: &str) -> String {
        let mask_json = |line: &str| {
            let (words, json) = line.split_at(line.find('{')?);
            Some(format!("{words}{}", super::structure::embedded(json, self, 1)?))
        };
        let lines = text.split_inclusive('\n').map(|line| mask_json(line).unwrap_or_else(|| line.to_owned()));
        self.scrub(&lines.collect::<String>())
    }

    fn known(&self) -> MutexGuard<'_, Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
