//! A limit on JSON that is to be parsed into a tree, which can take a hundred times the room of its text.

const VALUE_LIMIT: usize = 500_000;

/// Why this JSON is past the limit, if it is.
pub(crate) fn too_many_values(json: &str) -> Option<String> {
    if json.len() <= VALUE_LIMIT {
        return None;
    }
    let (mut in_string, mut escaped, mut values) = (false, false, 0);
    for byte in json.bytes() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    (values > VALUE_LIMIT)
        .then(|| format!("a message holds more than the limit of {VALUE_LIMIT} JSON values"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_count_outside_strings_only() {
        let numbers = "0,".repeat(VALUE_LIMIT);
        assert!(too_many_values(&format!(r#"["\\",{numbers}0]"#)).is_some());
        assert_eq!(too_many_values(&format!(r#"["\",{numbers}0"]"#)), None);
    }
}
