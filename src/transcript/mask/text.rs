//! Finds secrets in free text.
//!
//! Instructions must be masked alike wherever they are embedded, so no pattern crosses a line or reaches
//! past a quote or a tag. They must also stay readable in a snapshot, so prose such as "token: ..." is left.

use std::borrow::Cow;
use std::ops::Range;

use super::clues::{Clue, SHORTEST_KEY_BODY, flag_name, next_clue, without_padding};
use super::names::is_name_byte;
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
    let (mut masked_to, mut searched_to) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            // What is already masked is no clue, or masking twice could differ from masking once.
            let (at, clue) = next_clue(&bytes[masked_to..], searched_to - masked_to)?;
            let (before, rest) = bytes[masked_to..].split_at(at);
            let at = masked_to + at;
            let found = match clue {
                Clue::Url => url_credentials(rest),
                Clue::Assignment => assigned_value(before, rest),
                Clue::Flag => flag_value(rest),
                Clue::Key => key_body(before, rest),
            };
            searched_to = at + 1;
            if let Some(secret) = found.filter(|found| !found.is_empty()) {
                (masked_to, searched_to) = (at + secret.end, at + secret.end);
                return Some(at + secret.start..masked_to);
            }
        }
    })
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
    // Judging by the value's start keeps the search linear.
    let sample = &rest[value_at(&rest[..rest.len().min(start + 64)], start, false)];
    let is_setting = rest[0] == b'=' && spaces == 0 && unpadded.len() == before.len();
    let is_quoted_pair = opening > 0 && before[unpadded.len()..].iter().any(|&byte| byte != b' ');
    let is_header = name.contains(&b'-') || is_cookie && sample.contains(&b'=');
    let is_prose = PROSE_WORDS.iter().any(|word| name.eq_ignore_ascii_case(word.as_bytes()));
    let is_certain = is_setting || is_quoted_pair || is_header;
    (is_certain || !is_prose && looks_random(sample, 6))
        .then(|| value_at(rest, start, opening > 0 || is_cookie))
}

/// In text, `--token` is as often followed by a word of the sentence as by its value.
fn flag_value(rest: &[u8]) -> Option<Range<usize>> {
    let end = flag_name(rest).len();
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
    looks_random(&rest[1..end], SHORTEST_KEY_BODY).then_some(1..end)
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

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}
