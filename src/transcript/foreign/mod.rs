//! Reads other tools' logs, masking them on the way.

mod direction;
mod elements;

pub(super) use elements::{Elements, is_zed_array};

use super::json;
use super::lines::TooLong;
use super::mask::Secrets;
use super::reader::Output;
use super::rpc::{self, Parts};
use super::traffic::Kept;
use super::{ConnectionId, Entry, Message, Side};
use direction::Directions;

#[derive(Default)]
pub(super) struct Foreign {
    connection: Option<ConnectionId>,
    has_messages: bool,
    directions: Directions,
    secrets: Secrets,
    /// A line of broken JSON and its description. It is noise, unless it turns out to be the last.
    broken: Option<(u64, String)>,
}

impl Foreign {
    pub fn has_messages(&self) -> bool {
        self.has_messages
    }

    /// Reads one line of bare JSON-RPC, of a session journal or of a conductor trace.
    pub fn line(&mut self, line: Result<&[u8], TooLong>, output: &mut Output<impl FnMut(u64, Entry<'_>)>) {
        if let Some((line, text)) = self.broken.take() {
            self.noise(line, text, output);
        }
        let starts_as_json = matches!(line, Ok([b'{', ..] | [b'['] | [b'[', b'{', ..]));
        match Kept::of(line, &self.secrets) {
            Kept::Blank => {}
            Kept::Nothing(reason) => output.emit(Entry::Gap { reason }),
            Kept::Text(text) if starts_as_json => self.broken = Some((output.line, text)),
            Kept::Text(text) => self.noise(output.line, text, output),
            Kept::Json(json) => {
                let checked = rpc::each(&json, |parts| self.value(parts, output));
                debug_assert!(checked.is_ok(), "masking keeps JSON valid");
            }
        }
    }

    /// Reads one element of Zed's array.
    pub fn element(
        &mut self,
        element: Result<&[u8], TooLong>,
        output: &mut Output<impl FnMut(u64, Entry<'_>)>,
    ) {
        let reason = match Kept::of(element, &self.secrets) {
            Kept::Json(json) if self.zed_entry(&json, output).is_some() => return,
            Kept::Nothing(reason) => reason,
            _ => "an entry of the log is damaged".to_owned(),
        };
        output.emit(Entry::Gap { reason });
    }

    pub fn finish(self, output: &mut Output<impl FnMut(u64, Entry<'_>)>) {
        if let Some((line, _)) = self.broken {
            output.emit_at(line, Entry::Cut);
        }
    }

    fn value(&mut self, parts: Parts<'_>, output: &mut Output<impl FnMut(u64, Entry<'_>)>) {
        if parts.version.is_some() || self.tool_line(parts, output).is_none() {
            self.message(parts, None, output);
        }
    }

    /// Reads a line of the logging tool's own, if it is one.
    fn tool_line(&mut self, parts: Parts<'_>, output: &mut Output<impl FnMut(u64, Entry<'_>)>) -> Option<()> {
        let [schema, kind, protocol, from, to, is_error, payload] =
            json::members(parts.whole, ["schema", "type", "protocol", "from", "to", "is_error", "payload"])
                .ok()?;
        if json::string(schema).is_some_and(|schema| schema.starts_with("acpx.")) {
            return Some(());
        }
        let parts = typed(parts, &json::string(kind)?, payload, is_error == Some("true"))?;
        // A chain of proxies logs each message once per hop. The hop at the agent is the one that counts.
        let is_agent = |name| json::string(name).map(|name| name.eq_ignore_ascii_case("agent"));
        let from = match (is_agent(from)?, is_agent(to)?) {
            (true, _) => Side::Agent,
            (_, true) => Side::Client,
            _ => return Some(()),
        };
        if json::string(protocol).is_none_or(|protocol| protocol == "acp") {
            self.message(parts, Some(from), output);
        }
        Some(())
    }

    fn zed_entry(&mut self, whole: &str, output: &mut Output<impl FnMut(u64, Entry<'_>)>) -> Option<()> {
        let [direction, kind, id, method, params] =
            json::members(whole, ["_direction", "_type", "id", "method", "params"]).ok()?;
        let from = match &*json::string(direction)? {
            "outgoing" => Side::Client,
            "incoming" => Side::Agent,
            "stderr" => {
                let text = self.secrets.scrub(&json::string(params).or(params.map(Into::into))?);
                let connection = self.connection(output);
                output.emit(Entry::Stderr { connection, text });
                return Some(());
            }
            _ => return None,
        };
        // Only its shape tells an error from a result.
        let error_members = params.and_then(|params| json::members(params, ["code", "message"]).ok());
        let is_error = matches!(error_members, Some([Some(code), Some(_)]) if code.parse::<i64>().is_ok());
        let parts = Parts { whole, id, method, params, ..Parts::default() };
        self.message(typed(parts, &json::string(kind)?, params, is_error)?, Some(from), output);
        Some(())
    }

    fn message(
        &mut self,
        parts: Parts<'_>,
        from: Option<Side>,
        output: &mut Output<impl FnMut(u64, Entry<'_>)>,
    ) {
        parts.with_message(|message| {
            if self.has_messages && matches!(message, Some(Message::Request { method: "initialize", .. })) {
                self.connection = None;
                self.directions = Directions::default();
            }
            self.has_messages |= message.is_some();
            let from =
                from.or_else(|| Some(self.directions.sender(message.as_ref()?))).unwrap_or(Side::Agent);
            let connection = self.connection(output);
            output.emit(parts.entry(connection, from, message));
        });
    }

    fn noise(&mut self, line: u64, text: String, output: &mut Output<impl FnMut(u64, Entry<'_>)>) {
        let connection = self.connection(output);
        output.emit_at(line, Entry::Noise { connection, from: Side::Agent, text });
    }

    fn connection(&mut self, output: &mut Output<impl FnMut(u64, Entry<'_>)>) -> ConnectionId {
        *self.connection.get_or_insert_with(|| output.new_connection())
    }
}

/// The message in a log entry that states its own kind and keeps a response's outcome under one key.
fn typed<'a>(parts: Parts<'a>, kind: &str, outcome: Option<&'a str>, is_error: bool) -> Option<Parts<'a>> {
    let parts = Parts { version: Some(r#""2.0""#), ..parts };
    let outcome = outcome.or(Some("null"));
    match kind {
        "request" => Some(parts),
        "notification" => Some(Parts { id: None, ..parts }),
        "response" if is_error => Some(Parts { method: None, error: outcome, ..parts }),
        "response" => Some(Parts { method: None, result: outcome, ..parts }),
        _ => None,
    }
}
