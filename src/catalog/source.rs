//! Finding a data file by name or path, and following `extends`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::embedded::Files;
use super::{InputError, yaml};

pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_EXTENDS: usize = 16;

/// A text file as people save it: the BOM and the style of line ends carry no meaning.
pub(crate) fn read_text(path: &Path) -> Result<String, InputError> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text));
    if read.map_err(|source| InputError::Unreadable { path: path.into(), source })? as u64 > MAX_FILE_BYTES {
        return Err(InputError::TooLarge { path: path.into() });
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the user means a file of their own, and not a built-in one.
pub(crate) fn is_path(reference: &str) -> bool {
    reference.contains('/') || [".yaml", ".yml", ".json"].iter().any(|end| reference.ends_with(end))
}

/// One data file.
pub(crate) struct Source {
    pub name: String,
    /// What error messages call it.
    pub file: String,
    /// What relative paths inside it start from.
    pub folder: PathBuf,
    pub text: String,
}

impl Source {
    pub(crate) fn file(path: &Path) -> Result<Self, InputError> {
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Self { name: stem(path), file: path.display().to_string(), folder, text: read_text(path)? })
    }

    pub(crate) fn embedded(name: &str, text: &str) -> Self {
        Self {
            name: name.into(),
            file: format!("built-in {name}"),
            folder: PathBuf::new(),
            text: text.into(),
        }
    }

    pub(crate) fn find(
        kind: &'static str,
        files: Files,
        reference: &str,
        base: &Path,
    ) -> Result<Self, InputError> {
        if is_path(reference) {
            return Self::file(&base.join(reference));
        }
        let found = files.iter().find(|(name, _)| *name == reference);
        found
            .map(|(name, text)| Self::embedded(name, text))
            .ok_or_else(|| InputError::unknown(kind, reference, files.iter().map(|(name, _)| *name)))
    }

    pub(crate) fn invalid(&self, message: impl ToString) -> InputError {
        InputError::Invalid { file: self.file.clone(), message: message.to_string() }
    }

    /// The folder as the `{here}` placeholder gives it: valid wherever a program starts.
    pub(crate) fn here(&self) -> String {
        std::path::absolute(self.folder.join(".")).unwrap_or_default().display().to_string()
    }
}

/// A kind of file that can extend another. Its top-level keys replace those of its parent.
pub(crate) trait Layered: DeserializeOwned + serde::Serialize {
    const KIND: &'static str;
    const FILES: Files;

    /// Resolves what is relative to this layer's own file.
    fn anchor(&mut self, source: &Source) -> Result<(), InputError>;

    fn from_layers(source: &Source) -> Result<Self, InputError> {
        serde_json::from_value(layers::<Self>(source, 0)?.into()).map_err(|error| source.invalid(error))
    }
}

fn layers<T: Layered>(source: &Source, depth: usize) -> Result<Map<String, Value>, InputError> {
    let mut own: T = yaml::parse(source)?;
    let written: Map<String, Value> = yaml::parse(source)?;
    let blank = serde_json::to_value(&own).map_err(|error| source.invalid(error))?;
    own.anchor(source)?;
    let own = serde_json::to_value(&own).map_err(|error| source.invalid(error))?;
    let mut merged = match written.get("extends").and_then(Value::as_str) {
        Some(_) if depth == MAX_EXTENDS => return Err(source.invalid("`extends` goes round in a circle")),
        Some(parent) => layers::<T>(&Source::find(T::KIND, T::FILES, parent, &source.folder)?, depth + 1)?,
        None => Map::new(),
    };
    // A key that is written with its default value is not serialised, and still replaces the parent's.
    merged.retain(|key, _| !written.contains_key(key));
    for (key, value) in own.as_object().into_iter().flatten() {
        if written.contains_key(key) || blank[key] != *value {
            merged.insert(key.clone(), value.clone());
        }
    }
    merged.remove("extends");
    Ok(merged)
}
