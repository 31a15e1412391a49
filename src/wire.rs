//! JSON-RPC lines for the two programs of ours that speak it: the mock and the reference client.

use std::io::{self, Read, Write};

use serde_json::Value;

use crate::json;
use crate::transcript::{LINE_LIMIT, Lines, each_chunk};

/// Visits each message until the input ends or `visit` fails. Other lines are for the rules to report.
pub(crate) fn each_message<E: From<io::Error>>(
    input: impl Read,
    mut visit: impl FnMut(Value) -> Result<(), E>,
) -> Result<(), E> {
    let mut lines = Lines::new(LINE_LIMIT);
    let mut deliver = |messages: Vec<Value>| {
        messages.into_iter().filter(|m| m["jsonrpc"] == "2.0").try_for_each(&mut visit)
    };
    each_chunk(input, |chunk| {
        let mut messages = Vec::new();
        lines.feed(chunk, |line| parse(line.unwrap_or_default(), &mut messages));
        deliver(messages)
    })?;
    let mut last = Vec::new();
    lines.finish(|line| parse(line.unwrap_or_default(), &mut last));
    deliver(last)
}

fn parse(line: &[u8], messages: &mut Vec<Value>) {
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches('\u{feff}').trim_start();
    if line.starts_with(['{', '[']) {
        match json::parse(line) {
            Value::Array(batch) => messages.extend(batch),
            message => messages.push(message),
        }
    }
}

pub(crate) fn send(output: &mut impl Write, message: &Value) -> io::Result<()> {
    output.write_all(format!("{message}\n").as_bytes())?;
    output.flush()
}
