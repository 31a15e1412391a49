//! An executable that stands for the mock, in a test binary that cannot start itself again.
//!
//! libtest prints to stdout, so the binary cannot be an agent. Instead each start of a small script makes
//! a pair of FIFOs and announces them, and threads of the test process serve that pair.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::{self, JoinHandle};

use crate::mock::{self, Setup};
use crate::proxy::{Tap, make_fifo};
use crate::text::shell_words;
use crate::transcript::{Exit, Side, Writer};

const ANNOUNCEMENTS: &str = "spawns";

pub(super) struct Bridge {
    pub executable: PathBuf,
    fifos: PathBuf,
    announcements: File,
    listener: Option<JoinHandle<()>>,
}

fn open_without_waiting(fifo: &Path) -> io::Result<File> {
    File::options().read(true).write(true).open(fifo)
}

impl Bridge {
    pub(super) fn start(folder: &Path, name: &str, setup: Setup, writer: Writer) -> io::Result<Self> {
        let (fifos, bin) = (folder.join("fifos"), folder.join("bin"));
        [&fifos, &bin].into_iter().try_for_each(fs::create_dir)?;
        make_fifo(&fifos.join(ANNOUNCEMENTS))?;
        let announcements = open_without_waiting(&fifos.join(ANNOUNCEMENTS))?;
        let executable = bin.join(name);
        write_script(&executable, &fifos)?;

        let (lines, place) = (BufReader::new(announcements.try_clone()?).lines(), fifos.clone());
        let listen = move || {
            for pid in lines.map_while(Result::ok).take_while(|line| !line.is_empty()) {
                let (pair, setup, writer) = (place.join(pid), setup.clone(), writer.clone());
                thread::spawn(move || serve(&pair, setup, &writer));
            }
        };
        Ok(Self { executable, fifos, announcements, listener: Some(thread::Builder::new().spawn(listen)?) })
    }
}

/// The process that the client knows carries its input, so a SIGKILL reaches the mock as the end of input.
fn write_script(path: &Path, fifos: &Path) -> io::Result<()> {
    let search = shell_words(&[std::env::var("PATH").unwrap_or_default() + ":/usr/bin:/bin"]);
    let fifos = shell_words(&[fifos.to_string_lossy()]);
    let script = format!(
        "#!/bin/sh\n\
         PATH={search}; cd {fifos} && mkfifo $$.in $$.out && echo $$ >{ANNOUNCEMENTS} || exit\n\
         cat $$.out &\n\
         exec cat >$$.in\n"
    );
    // Written by a child: were it open here while another test's thread forks, running it would fail as "busy".
    let status =
        Command::new("/bin/sh").args(["-c", r#"printf %s "$1" >"$2""#, "sh", &script]).arg(path).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("cannot write {}", path.display())));
    }
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))
}

fn serve(pair: &Path, setup: Setup, writer: &Writer) -> io::Result<()> {
    let [input, output] = ["in", "out"].map(|end| pair.with_extension(end));
    let (to_client, from_client) = (File::options().write(true).open(&output)?, File::open(&input)?);
    [input, output].into_iter().try_for_each(fs::remove_file)?;
    let tap = Tap::start(writer, std::slice::from_ref(&setup.profile.name));
    let ((mock_input, to_mock), (from_mock, mock_output)) = (io::pipe()?, io::pipe()?);
    let (inward, outward) = (tap.clone(), tap.clone());
    thread::Builder::new().spawn(move || inward.pump(Side::Client, from_client, to_mock))?;
    let replies = thread::Builder::new().spawn(move || outward.pump(Side::Agent, from_mock, to_client))?;
    let served = mock::serve(setup, mock_input, mock_output);
    let _ = replies.join();
    tap.exited(Exit::Code(served.is_err().into()));
    Ok(())
}

impl Drop for Bridge {
    fn drop(&mut self) {
        if self.announcements.write_all(b"\n").is_ok() {
            let _ = self.listener.take().map(JoinHandle::join);
        }
        // A script that was killed half-way leaves a thread or a `cat` waiting for the other end of its FIFO.
        for fifo in fs::read_dir(&self.fifos).into_iter().flatten().flatten() {
            let held = open_without_waiting(&fifo.path());
            let _ = fs::remove_file(fifo.path());
            drop(held);
        }
    }
}
