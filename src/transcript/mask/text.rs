//! Finds secrets in free text.
//!
//! Instructions must be masked alike wherever they are embedded, so no pattern crosses a line or reaches
//! past a quote or a tag. They must also stay readable in a snapshot, so prose such as "token: ..." is left.

use std::borrow::Cow;
use std::ops::Range;

use super::{MASK, names};

const AUTH_SCHEMES: &[&str] = &["bearer ", "basic ", "token ", "apikey ", "negotiate ", "bot "];

/// Secret names that are ordinary words as well.
const PROSE_WORDS: &[&str] = &["token", "secret", "secrets", "auth", "bearer", "credential", "credentials"];

/// Masks plain text, exactly as it would be masked inside a JSON string.
pub(crate) fn text(text: &str) -> Cow<'_, str> {
    let mut masked = String::new();
    let mut copied = 0;
    for secret in secrets(text) {
        masked.extend([&text[copied..secret.start], MASK]);
        copied = secret.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(masked + &text[copied..]) }
}

/// The places to mask, in order.
pub(super) fn secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut masked_to = 0;
    punctuation(bytes).filter_map(move |at| {
        // What is already masked is no clue, or masking twice could differ from masking once.
        let (before, rest) = bytes[masked_to..].split_at(at.checked_sub(masked_to)?);
        let found = match clue(before, rest)? {
            Clue::Url => url_credentials(rest),
            Clue::Assignment => assigned_value(before, rest),
            Clue::Flag => flag_value(rest),
            Clue::Key => key_body(before, rest),
        };
        let secret = found.filter(|found| !found.is_empty())?;
        masked_to = at + secret.end;
        Some(at + secret.start..masked_to)
    })
}

/// A quick test that also holds for text with the usual JSON escapes still in it.
#[inline]
pub(super) fn may_hold_secret(text: &str) -> bool {
    let bytes = text.as_bytes();
    punctuation(bytes).any(|at| clue(&bytes[..at], &bytes[at..]).is_some())
}

#[inline]
fn punctuation(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr::memchr3_iter(b':', b'=', b'-', bytes)
}

enum Clue {
    Url,
    Assignment,
    Flag,
    Key,
}

#[inline]
fn clue(before: &[u8], rest: &[u8]) -> Option<Clue> {
    match rest {
        [b':', b'/', b'/', authority @ ..] => authority
            .iter()
            .take_while(|byte| !matches!(byte, b'/' | b' '))
            .any(|&byte| byte == b'@')
            .then_some(Clue::Url),
        [b'-', b'-', letter, ..] if letter.is_ascii_alphabetic() => {
            names::is_secret_setting(&rest[..flag_length(rest)]).then_some(Clue::Flag)
        }
        [b'-', ..] => matches!(before, [.., b's', b'k']).then_some(Clue::Key),
        _ => names::is_secret_setting(without_padding(before)).then_some(Clue::Assignment),
    }
}

/// Drops the closing quote and the spaces between a name and its `:` or `=`.
#[inline]
fn without_padding(before: &[u8]) -> &[u8] {
    let padding = before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'"' | b'\'' | b'\\')).count();
    &before[..before.len() - padding]
}

fn url_credentials(rest: &[u8]) -> Option<Range<usize>> {
    let start = "://".len();
    let length = run(&rest[start..], |byte| byte > b' ' && !b"/?#\"<>[]\\`".contains(&byte));
    Some(start..start + memchr::memrchr(b'@', &rest[start..start + length])?)
}

fn assigned_value(before: &[u8], rest: &[u8]) -> Option<Range<usize>> {
    let unpadded = without_padding(before);
    let name =
        &unpadded[unpadded.len() - unpadded.iter().rev().take_while(|&&byte| is_name_byte(byte)).count()..];
    if matches!(rest.get(1), Some(b'=' | b':')) {
        return None;
    }
    let spaces = run(&rest[1..], |byte| byte == b' ');
    let opening = run(&rest[1 + spaces..], |byte| matches!(byte, b'"' | b'\'' | b'\\'));
    let start = 1 + spaces + opening;
    let scheme = AUTH_SCHEMES.iter().find(|scheme| {
        rest[start..].get(..scheme.len()).is_some_and(|word| word.eq_ignore_ascii_case(scheme.as_bytes()))
    });
    if let Some(scheme) = scheme.filter(|_| names::ends_with_any(name, &["authorization", "auth"])) {
        return Some(value_at(rest, start + scheme.len(), false));
    }
    let is_cookie = rest[0] == b':' && names::ends_with(name, "cookie");
    let value = value_at(rest, start, opening > 0 || is_cookie);
    let is_setting = rest[0] == b'=' && spaces == 0 && unpadded.len() == before.len();
    let is_quoted_pair = opening > 0 && before[unpadded.len()..].iter().any(|&byte| byte != b' ');
    let is_header = name.contains(&b'-') || is_cookie && rest[value.clone()].contains(&b'=');
    let is_prose = PROSE_WORDS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()));
    let is_certain = is_setting || is_quoted_pair || is_header;
    (is_certain || !is_prose && looks_random(&rest[value_at(rest, start, false)], 6)).then_some(value)
}

/// In text, `--token` is as often followed by a word of the sentence as by its value.
fn flag_value(rest: &[u8]) -> Option<Range<usize>> {
    let end = flag_length(rest);
    let start = end + 1 + run(rest[end..].strip_prefix(b" ")?, |byte| matches!(byte, b'"' | b'\''));
    Some(value_at(rest, start, false))
        .filter(|value| looks_random(&rest[value.clone()], 6) && rest[start] != b'-')
}

/// The rest of an `sk-...` key.
fn key_body(before: &[u8], rest: &[u8]) -> Option<Range<usize>> {
    if matches!(before, [.., letter, _, _] if is_name_byte(*letter)) {
        return None;
    }
    let end = run(rest, is_name_byte);
    looks_random(&rest[1..end], 16).then_some(1..end)
}

/// A value ends at a delimiter. A placeholder such as `$TOKEN`, `<token>` or `{token}` is no value.
fn value_at(rest: &[u8], start: usize, is_phrase: bool) -> Range<usize> {
    let length = match rest.get(start) {
        Some(b'$' | b' ') => 0,
        _ => run(&rest[start..], |byte| match byte {
            b' ' | b'&' | b',' | b';' | b'(' | b')' => is_phrase,
            b'"' | b'\'' | b'`' | b'\\' | b'<' | b'>' | b'[' | b']' | b'{' | b'}' => false,
            _ => byte > b' ',
        }),
    };
    start..start + length
}

pub(super) fn looks_random(value: &[u8], least_length: usize) -> bool {
    value.len() >= least_length && value.iter().any(u8::is_ascii_digit)
}

fn flag_length(rest: &[u8]) -> usize {
    run(&rest[..rest.len().min(64)], is_name_byte)
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}
