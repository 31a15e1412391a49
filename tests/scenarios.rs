//! The built-in suite against its reviewed snapshots, one named test per case.

fn main() -> std::process::ExitCode {
    promptwire::Harness::new("scenarios").run()
}
