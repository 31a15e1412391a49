//! Each way to install promptwire gives a command that works outside this checkout.

#![cfg(feature = "cli")]

mod project;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use project::{PROMPTWIRE, Project, assert_holds, exits, repository};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The whole built-in suite passes in an empty folder, and leaves it empty.
fn assert_runs(program: &Path, path: &Path) {
    let empty = Project::new();
    assert_holds(&exits(0, empty.command(program).arg("run").env("PATH", path)).stdout, " passed, 0 failed");
    assert_eq!(empty.entries(), [""; 0]);
}

/// A folder to be the whole PATH, with these programs and so without cargo.
fn only(project: &Project, programs: &[&str]) -> PathBuf {
    let folder = project.path("tools");
    fs::create_dir(&folder).unwrap();
    for program in programs {
        let found = exits(0, Command::new("sh").args(["-c", r#"command -v "$0""#, program])).stdout;
        symlink(found.trim_end(), folder.join(program)).unwrap();
    }
    folder
}

fn archive(folder: &Path) {
    exits(0, Command::new(repository(".github/scripts/archive")).arg(PROMPTWIRE).arg(folder));
}

#[test]
fn the_npm_package_and_the_action_have_the_crates_version() {
    let package: Value = serde_json::from_slice(&fs::read(repository("npm/package.json")).unwrap()).unwrap();
    assert_eq!(package["version"], VERSION);
    assert!(package.get("scripts").is_none());
    assert_eq!(
        exits(0, &mut Command::new(repository(".github/scripts/version"))).stdout,
        format!("v{VERSION}\n")
    );
}

#[test]
fn the_action_puts_no_expression_into_shell_text() {
    let action: Value =
        serde_saphyr::from_str(&fs::read_to_string(repository("action.yml")).unwrap()).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let scripts: Vec<&str> = steps.iter().filter_map(|step| step["run"].as_str()).collect();
    assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")), "{scripts:?}");
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_and_the_action_pass_actionlint() {
    // actionlint reads an action only through a workflow that uses it.
    let copy = Project::new();
    exits(0, copy.command("cp").arg("-R").args([".github", "action.yml"].map(repository)).arg("."));
    fs::create_dir(copy.path(".git")).unwrap();
    let uses = |input: &str| {
        let job = format!("{{runs-on: ubuntu-24.04, steps: [{{uses: ./, with: {{{input}: x}}}}]}}");
        copy.write(".github/workflows/uses.yml", &format!("on: push\njobs: {{use: {job}}}\n"));
    };
    uses("args");
    exits(0, &mut copy.command("actionlint"));
    uses("typo");
    assert_holds(&exits(1, &mut copy.command("actionlint")).stdout, "typo");
}

#[test]
#[ignore = "needs bash, curl, tar and shasum"]
fn the_action_installs_a_release_and_runs_it() {
    let (server, job) = (tempfile::tempdir().unwrap(), Project::new());
    let release = server.path().join(format!("owner/name/releases/download/v{VERSION}"));
    archive(&release);
    let step = |script: &str| {
        let mut step = job.command(repository(&format!(".github/scripts/{script}")));
        step.env("GITHUB_SERVER_URL", format!("file://{}", server.path().display()));
        step.env("GITHUB_PATH", job.path("path")).env("GITHUB_STEP_SUMMARY", job.path("summary"));
        step.env("RUNNER_TEMP", job.path("")).env("INPUT_REPOSITORY", "owner/name").env("INPUT_VERSION", "");
        step
    };
    exits(0, &mut step("action-install"));
    let path = format!("{}:/usr/bin:/bin", job.read("path").trim_end());
    let run = |code, arguments: &str| {
        exits(code, step("action-run").env("PATH", &path).env("INPUT_ARGS", arguments))
    };
    run(0, "--filter replace-once\n--html 'a $(touch b); *.html'");
    assert!(job.path("a $(touch b); *.html").exists());
    assert_holds(&job.read("summary"), "## promptwire passed");
    job.promptwire(0, &["init"]);
    assert_holds(&run(1, "").stdout, "::error file=scenarios/house-rules.yaml");

    let refusal = |version: &str| exits(1, step("action-install").env("INPUT_VERSION", version)).stderr;
    assert_holds(&refusal("../1"), "must look like");
    assert_holds(&refusal("999.0.0"), "cannot download");
    let mut files = fs::read_dir(&release).unwrap().map(|entry| entry.unwrap().path());
    fs::write(files.find(|path| path.extension().unwrap() == "gz").unwrap(), "damaged").unwrap();
    assert_holds(&refusal(VERSION), "does not match its checksum");
}

#[test]
#[ignore = "needs node, npm, bash, tar and shasum"]
fn the_npm_package_works_without_cargo() {
    let project = Project::new();
    let offline = |program: &Path| {
        let mut command = project.command(program);
        command.env_clear().env("HOME", project.path("home")).env("PATH", std::env::var_os("PATH").unwrap());
        command.env("npm_config_offline", "true").env("npm_config_update_notifier", "false");
        command
    };
    archive(&project.path("dist"));
    exits(0, offline(&repository("npm/pack")).arg("dist"));
    let tools = only(&project, &["node", "npm", "sh", "uname", "readlink", "env"]);
    project.write("package.json", "{}");
    let package = format!("./dist/promptwire-{VERSION}.tgz");
    exits(0, offline(&tools.join("npm")).env("PATH", &tools).args(["install", "--no-audit", &package]));
    let program = project.path("node_modules/.bin/promptwire");
    assert_runs(&program, &tools);

    let record = |script: &str| {
        let mut command = project.command(&program);
        command.env("PATH", &tools).args(["record", "-o", "transcript", "--", "sh", "-c", script]);
        command
    };
    let printed = exits(42, &mut record("echo out; echo err >&2; exit 42"));
    assert_eq!([printed.stdout, printed.stderr], ["out\n", "err\n"]);
    let mut echo = record(r#"read -r line; echo "$line"; read -r line"#);
    let mut child = echo.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input.write_all(b"hello\n").unwrap();
    assert_eq!(BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "hello");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

/// Keeps the compiled dependencies from one run to the next.
fn cargo(project: &Project, subcommand: &str) -> Command {
    let mut cargo = project.command(env!("CARGO"));
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("install");
    cargo.args([subcommand, "--locked", "--target-dir"]).arg(target);
    cargo
}

#[test]
#[ignore = "needs git and the crates.io index"]
fn cargo_installs_it_from_its_package_and_from_git() {
    let project = Project::new();
    let tools = only(&project, &["sh", "env"]);
    let install = |source: &[&str], root: &str| {
        exits(0, cargo(&project, "install").args(["--debug", "--root", root]).args(source));
        project.path(root).join("bin/promptwire")
    };

    let mut package = cargo(&project, "package");
    exits(0, package.args(["--no-verify", "--allow-dirty", "--manifest-path"]).arg(repository("Cargo.toml")));
    let name = format!("promptwire-{VERSION}");
    let packed = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("install/package/{name}.crate"));
    assert!(packed.metadata().unwrap().len() < 1 << 20);
    // The files get today's date, or cargo could take an earlier build for theirs.
    exits(0, project.command("tar").arg("-xmzf").arg(packed));
    let from_package = install(&["--path", &name], "from-package");
    fs::remove_dir_all(project.path(&name)).unwrap();
    assert_runs(&from_package, &tools);

    let git =
        |arguments: &[&str]| exits(0, Command::new("git").current_dir(repository("")).args(arguments)).stdout;
    let url = format!("file://{}", git(&["rev-parse", "--show-toplevel"]).trim_end());
    assert_runs(
        &install(&["--git", &url, "--rev", git(&["rev-parse", "HEAD"]).trim_end()], "from-git"),
        &tools,
    );
}
