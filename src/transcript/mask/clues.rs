//! Finds the few places in a text that are worth a closer look.
//!
//! This runs over every string on the wire. It misses nothing when the usual JSON escapes are still in the
//! text, so most strings need never be decoded.

use super::names;
use crate::transcript::block::{BLOCK, hits};

pub(super) enum Clue {
    /// The `://` of a URL with an `@` in its authority.
    Url,
    /// The `:` or `=` after a secret's name.
    Assignment,
    /// The `--` before one.
    Flag,
    /// The `-` of `sk-`.
    Key,
}

#[inline(always)]
fn is_punctuation(byte: u8) -> bool {
    (byte == b':') | (byte == b'=') | (byte == b'-')
}

/// False if the first `length` bytes of `text` surely hold no clue. What follows only fills the block.
#[inline(always)]
pub(super) fn may_hold_clue(text: &[u8], length: usize) -> bool {
    let mut at = 0;
    while at < length {
        let Some(block) = text[at..].first_chunk::<BLOCK>() else { break };
        if let Some(first) = hits(|i| is_punctuation(block[i])).next() {
            return at + first < length;
        }
        at += BLOCK;
    }
    text.get(at..length).is_some_and(|rest| rest.iter().any(|&byte| is_punctuation(byte)))
}

/// The first clue from `at` on.
pub(super) fn next_clue(text: &[u8], mut at: usize) -> Option<(usize, Clue)> {
    let clue_at = |at: usize| Some((at, clue(&text[..at], &text[at..])?));
    while let Some(block) = text[at..].first_chunk::<BLOCK>() {
        if let Some(found) = hits(|i| is_punctuation(block[i])).find_map(|i| clue_at(at + i)) {
            return Some(found);
        }
        at += BLOCK;
    }
    (at..text.len()).filter(|&at| is_punctuation(text[at])).find_map(clue_at)
}

#[inline(always)]
fn clue(before: &[u8], rest: &[u8]) -> Option<Clue> {
    match rest {
        [b':', b'/', b'/', authority @ ..] => {
            let mut authority = authority.iter().take_while(|byte| !matches!(byte, b'/' | b' '));
            authority.any(|&byte| byte == b'@').then_some(Clue::Url)
        }
        [b'-', b'-', letter, ..] if letter.is_ascii_alphabetic() => {
            names::is_secret_setting(flag_name(rest)).then_some(Clue::Flag)
        }
        [b'-', ..] => matches!(before, [.., b's', b'k']).then_some(Clue::Key),
        _ => names::is_secret_setting(without_padding(before)).then_some(Clue::Assignment),
    }
}

/// Drops the closing quote and the spaces between a name and its `:` or `=`.
#[inline(always)]
pub(super) fn without_padding(before: &[u8]) -> &[u8] {
    let padding = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'"' | b'\'' | b'\\')).count();
    &before[..before.len() - padding]
}

pub(super) fn flag_name(rest: &[u8]) -> &[u8] {
    &rest[..rest.iter().take(64).take_while(|&&byte| names::is_name_byte(byte)).count()]
}
