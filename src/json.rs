//! The few JSON operations that serde_json lacks.

use std::borrow::Cow;

use serde_json::{Map, Value};

/// Parses a payload from the wire. Text that is no JSON reads as `null`.
pub(crate) fn parse(json: &str) -> Value {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&representable(json))).unwrap_or_default()
}

/// JavaScript programs send lone surrogates and numbers beyond `f64`, which `Value` refuses.
/// The first become U+FFFD and the second strings, so the rest of the message still counts.
pub(crate) fn representable(json: &str) -> Cow<'_, str> {
    use std::sync::LazyLock;
    static STRING_OR_NUMBER: LazyLock<regex_lite::Regex> = LazyLock::new(|| {
        regex_lite::Regex::new(r#""(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*"#).expect("a valid pattern")
    });
    STRING_OR_NUMBER.replace_all(json, |found: &regex_lite::Captures<'_>| match &found[0] {
        token if token.starts_with('"') => Value::from(string(token)).to_string(),
        token if token.parse().is_ok_and(f64::is_finite) => token.to_owned(),
        token => format!("\"{token}\""),
    })
}

/// The text of a JSON string literal. serde_json accepts lone surrogates only when asked for bytes.
pub(crate) fn string(literal: &str) -> String {
    struct Lossy;
    impl serde::de::Visitor<'_> for Lossy {
        type Value = String;
        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("a string")
        }
        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            // A surrogate is three invalid bytes, and stands for one character.
            Ok(match String::from_utf8_lossy(bytes) {
                Cow::Borrowed(text) => text.to_owned(),
                Cow::Owned(text) => text.replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}"),
            })
        }
    }
    serde::Deserializer::deserialize_bytes(&mut serde_json::Deserializer::from_str(literal), Lossy)
        .unwrap_or_default()
}

/// Writes `value` at `pointer`, making objects on the way.
pub(crate) fn set(target: &mut Value, pointer: &str, value: Value) {
    let mut place = target;
    for key in pointer.split('/').skip(1) {
        if !place.is_object() {
            *place = Value::Object(Map::new());
        }
        place = &mut place[key.replace("~1", "/").replace("~0", "~")];
    }
    *place = value;
}

/// Merges objects key by key. Any other value, `null` included, replaces what was there.
pub(crate) fn merge(target: &mut Value, patch: &Map<String, Value>) {
    for (key, value) in patch {
        match (&mut target[key], value) {
            (old @ Value::Object(_), Value::Object(new)) => merge(old, new),
            (old, _) => *old = value.clone(),
        }
    }
}

/// A copy with `change` applied to each string value.
pub(crate) fn map_strings(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, item)| (key.clone(), map_strings(item, change))).collect()
        }
        other => other.clone(),
    }
}

/// The pointer to `key` under `parent`.
pub(crate) fn child(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// A pointer as people write it: `_meta.systemPrompt.append`.
pub(crate) fn dotted(pointer: &str) -> String {
    pointer.trim_start_matches("/params").trim_start_matches('/').replace('/', ".")
}

/// The items of an array; none for any other value.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_surrogate_or_huge_number_costs_only_itself() {
        let value = parse(r#"{"a":"x\ud800y \ud83d\ude00 \\ud800 1e999","b":1e999,"c":2}"#);
        assert_eq!(value, json!({"a": "x\u{fffd}y 😀 \\ud800 1e999", "b": "1e999", "c": 2}));
    }

    #[test]
    fn set_keeps_the_siblings() {
        let mut value = json!({"_meta": {"title": "t"}});
        set(&mut value, "/_meta/a~1b/c", json!(1));
        assert_eq!(value, json!({"_meta": {"title": "t", "a/b": {"c": 1}}}));
    }
}
