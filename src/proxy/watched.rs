//! Records a child from threads of this process. That spares a recorder's start, and suits a program that
//! starts no other and ends with its input: the mock.

use std::io::{self, PipeReader, PipeWriter};
use std::process::Child;
use std::thread::{self, JoinHandle};

use super::Tap;
use crate::transcript::{Side, each_chunk};

pub(crate) struct Watch {
    tap: Tap,
    pumps: [JoinHandle<io::Result<()>>; 3],
}

impl Watch {
    /// Takes the child's three pipes, and gives the client's two in their place.
    pub(crate) fn start(tap: Tap, child: &mut Child) -> io::Result<(Self, PipeWriter, PipeReader)> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("the child is spawned with pipes");
        };
        let ((from_client, input), (output, to_client)) = (io::pipe()?, io::pipe()?);
        let (client_tap, agent_tap, mut log) = (tap.clone(), tap.clone(), tap.stderr_log());
        let pumps = [
            thread::Builder::new().spawn(move || client_tap.pump(Side::Client, from_client, stdin))?,
            thread::Builder::new().spawn(move || agent_tap.pump(Side::Agent, stdout, to_client))?,
            thread::Builder::new().spawn(move || {
                let ended = each_chunk(stderr, |chunk| {
                    log.push(chunk);
                    Ok(())
                });
                log.finish();
                ended
            })?,
        ];
        Ok((Self { tap, pumps }, input, output))
    }

    /// Kills the child, and records the rest. The client must have closed its input, and drain its output.
    pub(crate) fn end(self, child: &mut Child) {
        self.tap.cut_off();
        let _ = child.kill();
        let status = child.wait();
        self.pumps.into_iter().for_each(|pump| drop(pump.join()));
        status.into_iter().for_each(|status| self.tap.exited(status.into()));
    }
}
