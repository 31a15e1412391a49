//! Finds secrets by where they are in a JSON value. Every other byte stays as it was written.

use std::borrow::Cow;
use std::ops::Range;

use super::{MASK, Secrets, arguments, names, text};
use crate::transcript::json::{self, Cursor, Escapes, Flaw, Literal};

/// Prefixes of the methods whose params are secret.
const SECRET_METHODS: &[&str] = &["authenticate", "auth/", "providers/set"];

/// Members of a secret object that only say what it is for.
const LABELS: &[&str] = &["name", "type", "id", "methodId", "providerId", "sessionId", "apiType", "baseUrl"];

/// What a value is, going by the keys above it.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The whole line, or a member of a batch.
    Message,
    /// A message of one of the secret methods.
    SecretMessage,
    Ordinary,
    /// The `properties` of a JSON Schema, where a key such as `env` introduces only a description.
    Properties,
    /// An error, which may quote what the program was given.
    Error,
    Arguments,
    /// Variables or headers, as a map or a list.
    Pairs,
    /// One item of such a list.
    Pair,
    Secret,
}

impl Place {
    #[inline]
    fn of_member(self, key: &str, first_byte: Option<u8>) -> Self {
        match self {
            Self::Secret if LABELS.contains(&key) => Self::Ordinary,
            Self::Pair if matches!(key, "name" | "key") => Self::Ordinary,
            Self::Secret | Self::Pair | Self::Pairs => Self::Secret,
            Self::SecretMessage if key == "params" => Self::Secret,
            Self::Message | Self::SecretMessage if key == "error" => Self::Error,
            Self::Properties if first_byte == Some(b'{') => Self::Ordinary,
            _ if names::is_secret(key.as_bytes()) => {
                let is_count =
                    matches!(first_byte, Some(b'0'..=b'9')) && names::ends_with(key.as_bytes(), "token");
                if is_count { Self::Ordinary } else { Self::Secret }
            }
            _ => match (key, first_byte) {
                ("properties", Some(b'{')) => Self::Properties,
                ("args" | "argv" | "arguments" | "command", Some(b'[')) => Self::Arguments,
                (_, Some(b'{' | b'[')) if holds_pairs(key) => Self::Pairs,
                _ if self == Self::Error => self,
                _ => Self::Ordinary,
            },
        }
    }
}

#[inline]
fn holds_pairs(key: &str) -> bool {
    matches!(key.as_bytes().last(), Some(b'v' | b'V' | b's' | b'S' | b't'))
        && names::ends_with_any(
            key.as_bytes(),
            &["env", "envs", "envvars", "environment", "environmentvariables", "headers"],
        )
}

/// Checks and masks one JSON value in a single pass.
#[inline]
pub(in crate::transcript) fn json<'a>(source: &'a str, secrets: &Secrets) -> Result<Cow<'a, str>, Flaw> {
    json_at_depth(source, secrets, 0)
}

#[inline]
pub(super) fn json_at_depth<'a>(
    source: &'a str,
    secrets: &Secrets,
    depth: usize,
) -> Result<Cow<'a, str>, Flaw> {
    let mut masker = Masker { source, secrets, depth, masked: String::new(), copied: 0 };
    let mut cursor = Cursor::new(source);
    masker.value(&mut cursor, Place::Message)?;
    cursor.end()?;
    Ok(if masker.copied == 0 {
        Cow::Borrowed(source)
    } else {
        Cow::Owned(masker.masked + &source[masker.copied..])
    })
}

struct Masker<'a, 's> {
    source: &'a str,
    secrets: &'s Secrets,
    /// How many command-line arguments this JSON is inside of.
    depth: usize,
    /// The source up to `copied`, masked.
    masked: String,
    copied: usize,
}

impl<'a> Masker<'a, '_> {
    #[inline(always)]
    fn value(&mut self, cursor: &mut Cursor<'a>, place: Place) -> Result<(), Flaw> {
        if cursor.peek() != Some(b'"') {
            return self.other_value(cursor, place);
        }
        let start = cursor.position();
        let literal = cursor.string()?;
        if place != Place::Ordinary || literal.escapes == Escapes::Odd || text::may_hold_secret(literal.raw) {
            self.string(literal, start..cursor.position(), place);
        }
        Ok(())
    }

    fn other_value(&mut self, cursor: &mut Cursor<'a>, place: Place) -> Result<(), Flaw> {
        let first_byte = cursor.peek();
        let start = cursor.position();
        match (first_byte, place) {
            (Some(b'{'), Place::Message) => self.message(cursor),
            (Some(b'{'), _) => self.object(cursor, place),
            (Some(b'['), Place::Arguments) => self.arguments(cursor),
            (Some(b'['), Place::Pairs) => cursor.array(|cursor| self.value(cursor, Place::Pair)),
            (Some(b'['), Place::Message) if start > 0 => self.other_value(cursor, Place::Ordinary),
            (Some(b'['), _) => cursor.array(|cursor| self.value(cursor, place)),
            (Some(b'-' | b'0'..=b'9'), Place::Secret) => {
                cursor.value()?;
                self.replace_value(start..cursor.position(), MASK);
                Ok(())
            }
            _ => cursor.value().map(drop),
        }
    }

    #[inline(always)]
    fn object(&mut self, cursor: &mut Cursor<'a>, place: Place) -> Result<(), Flaw> {
        cursor.object(|cursor, key| {
            let place = place.of_member(key, cursor.peek());
            self.value(cursor, place)
        })
    }

    /// The method can come after the params, so a secret method's message is masked again from its start.
    fn message(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Flaw> {
        let (start, masked, copied) = (cursor.clone(), self.masked.len(), self.copied);
        let mut is_secret = false;
        cursor.object(|cursor, key| {
            let place = Place::Message.of_member(key, cursor.peek());
            let value_start = cursor.position();
            self.value(cursor, place)?;
            if key == "method" {
                let method = json::string(Some(&self.source[value_start..])).unwrap_or_default();
                is_secret |= SECRET_METHODS.iter().any(|prefix| method.starts_with(prefix));
            }
            Ok(())
        })?;
        if is_secret {
            self.masked.truncate(masked);
            (*cursor, self.copied) = (start, copied);
            self.object(cursor, Place::SecretMessage)?;
        }
        Ok(())
    }

    fn arguments(&mut self, cursor: &mut Cursor<'a>) -> Result<(), Flaw> {
        let mut previous = Cow::Borrowed("");
        cursor.array(|cursor| {
            if cursor.peek() != Some(b'"') {
                return self.other_value(cursor, Place::Ordinary);
            }
            let start = cursor.position();
            let argument = cursor.string()?.text();
            let masked = self.secrets.mask_argument(&previous, &argument, self.depth);
            if masked != argument {
                self.replace_value(start..cursor.position(), &masked);
            }
            previous = argument;
            Ok(())
        })
    }

    /// `span` includes the quotes.
    fn string(&mut self, literal: Literal<'a>, span: Range<usize>, place: Place) {
        let text = literal.text();
        match place {
            Place::Secret | Place::Pair => {
                let pair = arguments::pair(&text).filter(|_| place == Place::Pair);
                let (name, secret) = text.split_at(pair.map_or(0, |(_, start)| start));
                if !secret.is_empty() {
                    self.secrets.remember(secret);
                    self.replace_value(span, &format!("{name}{MASK}"));
                }
            }
            Place::Error => {
                let scrubbed = self.secrets.scrub(&text);
                if scrubbed != text {
                    self.replace_value(span, &scrubbed);
                }
            }
            _ => {
                let (mut raw_end, mut text_end) = (0, 0);
                for secret in text::secrets(&text) {
                    let raw_start = raw_end + literal.spelled_length(raw_end, secret.start - text_end);
                    raw_end = raw_start + literal.spelled_length(raw_start, secret.len());
                    text_end = secret.end;
                    self.replace(span.start + 1 + raw_start..span.start + 1 + raw_end, MASK);
                }
            }
        }
    }

    fn replace_value(&mut self, span: Range<usize>, text: &str) {
        self.replace(span, &serde_json::Value::from(text).to_string());
    }

    fn replace(&mut self, span: Range<usize>, json: &str) {
        self.masked.extend([&self.source[self.copied..span.start], json]);
        self.copied = span.end;
    }
}
