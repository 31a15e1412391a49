//! A downstream crate's clean build with the library, beside one with the official SDK.

use std::fs;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::measure::{interleaved, repository, run};
use crate::table::{Table, Target};

pub fn rows(table: &Table) {
    if table.wants("build") {
        let sides = [
            ("promptwire", format!("{{ path = {}, default-features = false }}", json!(repository("")))),
            ("agent-client-protocol", r#""5.2""#.into()),
        ];
        let [ours, sdk] = interleaved(1, |side| clean_build(sides[side].0, &sides[side].1));
        table.ratio("build", ours, ("official SDK", sdk), Target::Within(1.0));
    }
}

/// With cargo's default profile, the versions in our lock file, and the downloads done.
fn clean_build(dependency: &str, source: &str) -> Duration {
    let folder = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[package]\nname = \"downstream\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n\
         [dependencies]\n{dependency} = {source}\n"
    );
    let name = dependency.replace('-', "_");
    fs::write(folder.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.path().join("lib.rs"), format!("pub use {name};\n")).unwrap();
    fs::copy(repository("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let cargo = |subcommand| {
        let mut command = Command::new(env!("CARGO"));
        command.arg(subcommand).current_dir(&folder).env("RUSTC_WRAPPER", "").env_remove("CARGO_MAKEFLAGS");
        // Cargo compiles a path dependency incrementally, and one from a registry or git not.
        command.env("CARGO_INCREMENTAL", "0").envs(
            ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, folder.path().join("target"))),
        );
        run(&mut command, 0).0
    };
    cargo("fetch");
    cargo("build")
}
