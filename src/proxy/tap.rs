//! One recorded connection.

use std::io::{self, Read, Write};

use super::stderr::StderrLog;
use crate::transcript::{Connection, Encoder, Exit, Side, Writer, each_chunk};

/// Records the traffic of one agent. It needs no process of its own.
#[derive(Clone)]
pub(crate) struct Tap {
    writer: Writer,
    connection: Connection,
}

impl Tap {
    pub(crate) fn start(writer: &Writer, command: &[String]) -> Self {
        let connection = Connection::new();
        writer.append(&connection.started(command));
        Self { writer: writer.clone(), connection }
    }

    /// Copies `input` to `output` unchanged until it ends. A line is recorded before its newline goes out.
    pub(crate) fn pump(&self, from: Side, input: impl Read, mut output: impl Write) -> io::Result<()> {
        let mut encoder = Encoder::new(&self.connection, from);
        let outcome = each_chunk(input, |chunk| {
            self.writer.append(encoder.feed(chunk));
            output.write_all(chunk)?;
            output.flush()
        });
        self.writer.append(encoder.finish());
        outcome
    }

    pub(crate) fn exited(&self, status: Exit) {
        self.writer.append(&self.connection.exited(status));
    }

    pub(super) fn stderr_log(&self) -> StderrLog {
        StderrLog::new(self.writer.clone(), self.connection.clone())
    }
}
