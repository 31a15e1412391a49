//! Embeds the data folders, so that adding a scenario, profile, carrier or binding takes no Rust.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

const FOLDERS: [(&str, &str); 4] = [
    ("SCENARIOS", "scenarios"),
    ("AGENTS", "profiles/agents"),
    ("CARRIERS", "profiles/carriers"),
    ("CLIENTS", "profiles/clients"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut code = String::new();
    for (constant, folder) in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        let mut names = Vec::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            names.extend(file.strip_suffix(".yaml").map(str::to_owned));
        }
        names.sort();
        writeln!(code, "pub(crate) const {constant}: Files = &[")?;
        for name in names {
            let path = format!("/{folder}/{name}.yaml");
            writeln!(code, "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),")?;
        }
        writeln!(code, "];")?;
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("embedded.rs"), code)?;
    Ok(())
}
