//! A user's folder, with spaces and accents in every path, and a view of what a run leaves behind.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

pub const PROMPTWIRE: &str = env!("CARGO_BIN_EXE_promptwire");
pub const SCENARIO: &str =
    "instructions: { append: always speak in spanish }\nsteps:\n  - prompt: What is 2+2?\n";

/// For a program that is meant to run out of time. One that is not gets the default, which no load reaches.
pub const IMPATIENT: [&str; 2] = ["--timeout", "3"];

/// Starts a process that ignores SIGTERM, in a session of its own and with no parent.
pub const DETACH: &str = "(trap '' TERM; setsid sleep 1000 </dev/null &)";

/// Answers `initialize` and `session/new`, and reads no further.
pub const OPENS_A_SESSION: &str = r#"read -r _; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":1}}'
read -r _; echo '{"jsonrpc":"2.0","id":1,"result":{"sessionId":"s"}}'"#;

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    program: PathBuf,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self::running(Path::new(PROMPTWIRE))
    }

    pub fn running(program: &Path) -> Self {
        let folder = tempfile::Builder::new().prefix("réal user's ").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let sandbox = Self { _folder: folder, root, program: program.into() };
        for name in ["tmp dir", "home", "cache"] {
            fs::create_dir(sandbox.path(name)).unwrap();
        }
        sandbox.write("case.yaml", SCENARIO);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A script to run with `sh`, in which `mock` is the mock adapter.
    pub fn script(&self, name: &str, body: &str) {
        self.write(
            name,
            format!("mock() {{ {} mock \"$@\"; }}\n{body}\n", shlex::try_quote(PROMPTWIRE).unwrap()),
        );
    }

    /// Reading it waits until a script writes to it.
    pub fn fifo(&self, name: &str) {
        mkfifoat(CWD, self.path(name), Mode::RWXU).unwrap();
    }

    /// The program under a memory cap of 1 GiB, with nothing of this test's environment but `PATH`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -d 1048576; exec "$@""#, "sh"]).arg(&self.program).args(arguments);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        for (name, folder) in [("TMPDIR", "tmp dir"), ("HOME", "home"), ("XDG_CACHE_HOME", "cache")] {
            command.env(name, self.path(folder));
        }
        command.current_dir(&self.root).process_group(0);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(arguments).spawn().unwrap())
    }

    /// Runs `case.yaml` against a script.
    pub fn against(&self, agent: &str, options: &[&str]) -> Ran {
        self.script("agent.sh", agent);
        self.run(&[&["run", "case.yaml"], options, &["--", "sh", "agent.sh"]].concat())
    }

    /// Stores the snapshot of `case.yaml`, so that a run with these arguments can pass.
    pub fn accept(&self, arguments: &[&str]) {
        self.run(&[&["run", "case.yaml"], arguments].concat()).expect(1, "there is no snapshot");
        self.run(&["review", "--accept"]).expect(0, "");
    }

    /// Every run is held to leaving no process and no temporary file.
    pub fn finish(&self, child: Child) -> Ran {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let ran =
            Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert_eq!(self.processes(), [], "processes are left after {}", ran.all());
        let left: Vec<_> = fs::read_dir(self.path("tmp dir")).unwrap().flatten().map(|e| e.path()).collect();
        assert!(left.is_empty(), "{left:?} is left after {}", ran.all());
        ran
    }

    pub fn processes(&self) -> Vec<(Pid, String)> {
        processes_in(&self.root)
    }

    /// The text of every file below a folder.
    pub fn files(&self, name: &str) -> String {
        fn text(path: &Path) -> String {
            match fs::read_dir(path) {
                Ok(entries) => entries.map(|entry| text(&entry.unwrap().path())).collect(),
                Err(_) if path.is_file() => fs::read_to_string(path).unwrap(),
                Err(_) => String::new(),
            }
        }
        text(&self.path(name))
    }
}

impl Drop for Sandbox {
    /// After a failure, the scripts of this test must not go on.
    fn drop(&mut self) {
        for (pid, _) in self.processes() {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// The live processes whose working folder is within this one, each with its command line.
pub fn processes_in(folder: &Path) -> Vec<(Pid, String)> {
    let process = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?.replace('\0', " ");
        fs::read_link(entry.path().join("cwd")).ok()?.starts_with(folder).then_some((pid, command))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
}

/// For processes that are not our children, and whose end we cannot wait for. The limit only ends a failure.
pub fn await_no_process_in(folder: &Path) {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    while let Some((pid, command)) = processes_in(folder).pop() {
        let Ok(process) = rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()) else {
            continue;
        };
        let limit = Timespec { tv_sec: 60, tv_nsec: 0 };
        let ended =
            rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&limit)));
        assert_eq!(ended, Ok(1), "`{command}` is left");
    }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn expect(&self, code: i32, words: &str) -> &Self {
        assert!(
            self.code == Some(code) && self.all().contains(words),
            "wanted {code} and {words:?}, got {:?}:\n{}",
            self.code,
            self.all()
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.all()))
    }

    /// What a user reads about the first case, up to the path of its transcript.
    pub fn message(&self) -> String {
        let lines = self.stdout.lines().take_while(|line| !line.is_empty() && !line.starts_with("  more "));
        lines.collect::<Vec<_>>().join("\n")
    }
}
