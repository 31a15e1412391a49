//! The `promptwire` command.

fn main() -> std::process::ExitCode {
    promptwire::cli::main()
}
