//! Strict YAML, with errors that show the place.

use serde::de::DeserializeOwned;
use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle};

use super::InputError;
use super::source::Source;
use crate::text;

/// Keys whose value is text for a model, where a `#` is likelier meant than a comment.
const PROSE_KEYS: [&str; 5] = ["append", "replace", "text", "prompt", "reply"];

pub(crate) fn parse<T: DeserializeOwned>(source: &Source) -> Result<T, InputError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let parsed = serde_saphyr::from_str_with_options(&source.text, options).map_err(|error| {
        let place = error.location().map(|at| (at.line() as usize, at.column() as usize));
        let message = describe(&error);
        match place {
            Some((line, column)) if line > 0 => at(source, line, column, message),
            _ => source.invalid(message),
        }
    })?;
    refuse_cut_prose(source)?;
    Ok(parsed)
}

fn describe(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::Error::{SerdeUnknownField, SerdeUnknownVariant};
    use serde_saphyr::MessageFormatter;
    let (kind, typed, known) = match error {
        SerdeUnknownField { field, expected, .. } => ("key", field, expected),
        SerdeUnknownVariant { variant, expected, .. } => ("name", variant, expected),
        other => return serde_saphyr::UserMessageFormatter.format_message(other).into_owned(),
    };
    match text::nearest(typed, known.iter().copied()) {
        Some(near) => format!("unknown {kind} `{typed}`; did you mean `{near}`?"),
        None => format!("unknown {kind} `{typed}`; expected one of: {}", known.join(", ")),
    }
}

/// `prompt: fix bug #12` is valid YAML for `fix bug`, and would test the wrong text without a word.
fn refuse_cut_prose(source: &Source) -> Result<(), InputError> {
    if !source.text.contains('#') {
        return Ok(());
    }
    let lines: Vec<&str> = source.text.lines().collect();
    let mut after_prose_key = false;
    for (event, span) in Parser::new_from_str(&source.text).map_while(Result::ok) {
        let Event::Scalar { value, style, .. } = event else {
            after_prose_key = false;
            continue;
        };
        let (line, column) = (span.end.line(), span.end.col());
        if after_prose_key && matches!(style, ScalarStyle::Plain { .. }) {
            let rest = lines.get(line.wrapping_sub(1)).copied().unwrap_or_default().chars().skip(column);
            if let Some((gap, '#')) = rest.enumerate().find(|(_, c)| !c.is_whitespace()) {
                let message = "YAML reads ` #` as a comment, which cuts this text short; \
                               put the text in quotes, or move the comment to its own line";
                return Err(at(source, line, column + gap + 1, message.into()));
            }
        }
        after_prose_key = !after_prose_key && PROSE_KEYS.contains(&value.as_ref());
    }
    Ok(())
}

/// An error at the first place where `word` stands, for mistakes that show only after parsing.
pub(crate) fn at_word(source: &Source, word: &str, message: impl ToString) -> InputError {
    let lines = source.text.lines().zip(1..).filter(|(text, _)| !text.starts_with("description:"));
    let mut places =
        lines.filter_map(|(text, line)| Some((line, text[..text.find(word)?].chars().count() + 1)));
    match places.next() {
        Some((line, column)) => at(source, line, column, message.to_string()),
        None => source.invalid(message),
    }
}

fn at(source: &Source, line: usize, column: usize, message: String) -> InputError {
    let skipped = column.saturating_sub(60);
    let shown: String =
        source.text.lines().nth(line - 1).unwrap_or_default().chars().skip(skipped).take(120).collect();
    let margin = " ".repeat(line.to_string().len());
    let excerpt = format!(" {line} | {shown}\n {margin} | {:>1$}", "^", column - skipped);
    InputError::At { file: source.file.clone(), line, column, message, excerpt }
}
