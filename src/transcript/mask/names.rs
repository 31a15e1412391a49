//! Which names announce a secret.

/// Endings, in any case and with any `-` or `_` between the letters.
const SECRET_ENDINGS: &[&str] = &[
    "token",
    "secret",
    "secrets",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "apikeys",
    "accesskey",
    "authkey",
    "privatekey",
    "secretkey",
    "subscriptionkey",
    "authorization",
    "auth",
    "bearer",
    "cookie",
    "cookies",
    "credential",
    "credentials",
    "jwt",
];

/// Tokens that are only handles.
const HARMLESS_ENDINGS: &[&str] = &["progresstoken", "pagetoken", "cancellationtoken", "continuationtoken"];

/// For each last letter, the letters that come before it in some secret ending.
const LAST_PAIRS: [u32; 32] = {
    let mut pairs = [0; 32];
    let mut index = 0;
    while index < SECRET_ENDINGS.len() {
        if let [.., before, last] = SECRET_ENDINGS[index].as_bytes() {
            pairs[(*last & 31) as usize] |= 1 << (*before & 31);
        }
        index += 1;
    }
    pairs
};

/// Whether the name that `text` ends with is a secret's.
#[inline]
pub(super) fn is_secret(text: &[u8]) -> bool {
    // This runs on every key of every message, and two letters rule out nearly all.
    matches!(*text, [.., before, last] if LAST_PAIRS[usize::from(last & 31)] & (1 << (before & 31)) != 0)
        && ends_with_any(text, SECRET_ENDINGS)
        && !ends_with_any(text, HARMLESS_ENDINGS)
}

/// Like [`is_secret`], for variables, flags and URL parameters, where a plain "key" is one too.
#[inline]
pub(super) fn is_secret_setting(text: &[u8]) -> bool {
    is_secret(text)
        || match text {
            [.., b'_', b'K', b'E', b'Y']
            | [.., b'_', b'P', b'A', b'T']
            | [.., b'_', b'P', b'A', b'S', b'S'] => true,
            [.., b'?' | b'&' | b'-', b'k', b'e', b'y'] | [.., b'?' | b'&', b's', b'i', b'g'] => true,
            [.., b'r', b'e'] => ends_with(text, "signature"),
            _ => false,
        }
}

pub(super) fn ends_with_any(text: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| ends_with(text, ending))
}

#[inline]
pub(super) fn ends_with(text: &[u8], ending: &str) -> bool {
    let mut letters = text.iter().rev().take(2 * ending.len()).filter(|byte| !matches!(byte, b'-' | b'_'));
    ending
        .bytes()
        .rev()
        .all(|wanted| letters.next().is_some_and(|letter| letter.to_ascii_lowercase() == wanted))
}
