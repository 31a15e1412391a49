//! The README's console sessions, typed in order in an empty folder, and the links in all docs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{Event, Parser, Tag};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
/// As a line of expected output, it stands for the rest.
const AND_SO_ON: &str = "...\n";

#[test]
fn the_examples_print_what_the_readme_shows() {
    let [folder, cache] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let bin = Path::new(env!("CARGO_BIN_EXE_promptwire")).parent().unwrap();
    let path = format!("{}:{}", bin.display(), std::env::var("PATH").unwrap());
    let readme = fs::read_to_string(Path::new(CHECKOUT).join("README.md")).unwrap();
    let pieces: Vec<&str> = readme.split("```").collect();
    let mut exit_codes = Vec::new();
    for (prose, block) in pieces.chunks_exact(2).map(|pair| (pair[0], pair[1])) {
        if let Some(yaml) = block.strip_prefix("yaml\n") {
            fs::write(folder.path().join(prose.rsplit('`').nth(1).unwrap()), yaml).unwrap();
        }
        for session in block.strip_prefix("console\n").unwrap_or_default().split("$ ").skip(1) {
            let (line, expected) = session.split_once('\n').unwrap();
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("{line} 2>&1")]).current_dir(&folder).env_clear();
            let output = shell.env("PATH", &path).env("XDG_CACHE_HOME", cache.path()).output().unwrap();
            let printed = String::from_utf8(output.stdout).unwrap();
            match expected.strip_suffix(AND_SO_ON) {
                Some(start) => assert!(printed.starts_with(start), "$ {line}\n{printed}"),
                None => assert_eq!(printed, expected, "$ {line}"),
            }
            exit_codes.push(output.status.code().unwrap());
        }
    }
    assert_eq!(exit_codes, [0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 1]);
}

fn pages(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| if path.is_dir() { pages(&path) } else { vec![path] };
    entries.flat_map(within).filter(|path| path.extension().is_some_and(|end| end == "md")).collect()
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let slug = |heading: &str| {
        heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['\'', '`', '.'], "")
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && slug(line) == anchor)
}

#[test]
fn every_link_leads_somewhere() {
    let checkout = Path::new(CHECKOUT);
    for page in pages(&checkout.join("docs")).into_iter().chain([checkout.join("README.md")]) {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
                continue;
            };
            let (file, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(is_there || file.starts_with("https://"), "{} links to {dest_url}", page.display());
        }
    }
}
