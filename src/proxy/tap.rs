//! One recorded connection.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::stderr::StderrLog;
use crate::transcript::mask::Secrets;
use crate::transcript::{Connection, Encoder, Exit, Side, Writer, each_chunk};

/// Records the traffic of one agent. It needs no process of its own.
#[derive(Clone)]
pub(crate) struct Tap {
    writer: Writer,
    connection: Connection,
    is_cut_off: Arc<AtomicBool>,
}

impl Tap {
    pub(crate) fn start(writer: &Writer, command: &[String]) -> Self {
        Self::knowing(&Secrets::default(), writer, command)
    }

    pub(crate) fn knowing(secrets: &Secrets, writer: &Writer, command: &[String]) -> Self {
        let connection = Connection::new().knowing(secrets);
        writer.append(&connection.started(command));
        Self { writer: writer.clone(), connection, is_cut_off: Arc::default() }
    }

    /// Copies `input` to `output` unchanged until it ends. A line is recorded before its newline goes out.
    pub(crate) fn pump(&self, from: Side, input: impl Read, mut output: impl Write) -> io::Result<()> {
        let mut encoder = Encoder::new(&self.connection, from);
        let outcome = each_chunk(input, |chunk| {
            self.writer.append(encoder.feed(chunk));
            output.write_all(chunk)?;
            output.flush()
        });
        let is_cut_off = outcome.is_err() || self.is_cut_off.load(Ordering::SeqCst);
        self.writer.append(if is_cut_off { encoder.abandon() } else { encoder.finish() });
        outcome
    }

    /// The runner is about to end the programs, wherever they are in a line.
    pub(super) fn cut_off(&self) {
        self.is_cut_off.store(true, Ordering::SeqCst);
    }

    pub(crate) fn exited(&self, status: Exit) {
        self.writer.append(&self.connection.exited(status));
    }

    pub(super) fn stderr_log(&self) -> StderrLog {
        StderrLog::new(self.writer.clone(), self.connection.clone())
    }
}
