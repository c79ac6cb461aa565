//! Files by their hashes: what is on disk, and how that differs from what should be.
//!
//! A path in a list is only ever compared with what a scan found, and never opened.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::retry;
use crate::error::{Error, Fault, FileContext, Result};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub size: u64,
    pub sha256: String,
}

impl Entry {
    pub fn of(bytes: &[u8]) -> Self {
        Self { size: bytes.len() as u64, sha256: sha256(bytes) }
    }
}

pub(super) const GIT_ATTRIBUTES: &str = ".gitattributes";

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn sha256_of_file(path: &Path) -> std::io::Result<Entry> {
    let mut file = BufReader::with_capacity(1 << 16, retry::opening(|| File::open(path))?);
    let (mut hasher, mut size) = (Sha256::new(), 0);
    while let block @ [_, ..] = file.fill_buf()? {
        hasher.update(block);
        let length = block.len();
        size += length as u64;
        file.consume(length);
    }
    Ok(Entry { size, sha256: hex::encode(hasher.finalize()) })
}

/// The first of `places` that is a file with this hash.
pub fn find_by_hash(places: &[PathBuf], sha256: &str) -> Option<PathBuf> {
    let has_hash = |path: &Path| sha256_of_file(path).is_ok_and(|entry| entry.sha256 == sha256);
    places.iter().find(|path| path.is_file() && has_hash(path)).cloned()
}

/// What file managers leave in folders and archives, and what we leave for git.
pub(super) fn is_ignored(name: &str) -> bool {
    const NAMES: [&str; 6] =
        [GIT_ATTRIBUTES, ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini", ".directory"];
    name.starts_with("._") || NAMES.iter().any(|ignored| ignored.eq_ignore_ascii_case(name))
}

/// The path from `root` down to `path`, with `/` between its parts.
pub(super) fn relative_path(path: &Path, root: &Path) -> String {
    let parts = path.strip_prefix(root).expect("it lies under the root").iter();
    Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
}

/// Entries by relative path, with `/` between its parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing(pub BTreeMap<String, Entry>);

impl Listing {
    /// Hashes every file that is not [ignored](is_ignored) under each of `folders`, where `""` is `root` itself.
    pub fn scan(root: &Path, folders: &[&str]) -> Result<Self> {
        let mut paths = Vec::new();
        // With a dot at its end, a link that the user named as the root is followed.
        let starts =
            folders.iter().map(|folder| root.join(if folder.is_empty() { "." } else { folder }));
        for folder in starts.filter(|path| path.symlink_metadata().is_ok()) {
            let walk = WalkDir::new(&folder).follow_root_links(false).into_iter();
            for entry in walk.filter_entry(|entry| {
                entry.depth() == 0
                    || entry.path_is_symlink()
                    || !is_ignored(&entry.file_name().to_string_lossy())
            }) {
                let entry = entry.reading(&folder, Fault::Evidence)?;
                if entry.file_type().is_file() {
                    paths.push(entry.into_path());
                } else if !entry.file_type().is_dir() {
                    let message = format!("{} is a link or a special file", entry.path().display());
                    return Err(Error::evidence(message).with_help("evidence is plain files only"));
                }
            }
        }
        let entries = paths.par_iter().map(|path| {
            Ok((relative_path(path, root), sha256_of_file(path).reading(path, Fault::Evidence)?))
        });
        entries.collect::<Result<_>>().map(Self)
    }

    /// The entries under `folder`, by their whole paths.
    pub fn under(&self, folder: &str) -> impl Iterator<Item = (&String, &Entry)> + use<'_> {
        // `0` is the character after `/`.
        self.0.range(format!("{folder}/")..format!("{folder}0"))
    }

    /// The entries under `folder`, by their paths within it.
    pub fn within(&self, folder: &str) -> Self {
        let shorten = |path: &str| path[folder.len() + 1..].to_owned();
        self.under(folder).map(|(path, entry)| (shorten(path), entry.clone())).collect()
    }

    pub fn sha256(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(|entry| entry.sha256.as_str())
    }

    pub fn hashes(&self) -> BTreeMap<String, String> {
        self.0.iter().map(|(path, entry)| (path.clone(), entry.sha256.clone())).collect()
    }
}

impl FromIterator<(String, Entry)> for Listing {
    fn from_iter<I: IntoIterator<Item = (String, Entry)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// One thing that is wrong with one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Discrepancy {
    pub path: String,
    pub what: String,
}

impl Discrepancy {
    pub fn new(path: impl ToString, what: impl ToString) -> Self {
        Self { path: path.to_string(), what: what.to_string() }
    }

    /// Every changed, missing and unlisted file.
    pub fn between<T: PartialEq>(
        listed: &BTreeMap<String, T>,
        found: &BTreeMap<String, T>,
    ) -> Vec<Self> {
        let altered = listed.iter().filter_map(|(path, entry)| match found.get(path) {
            None => Some(Self::new(path, "missing")),
            Some(actual) => (actual != entry).then(|| Self::new(path, "changed")),
        });
        let unlisted = found.keys().filter(|path| !listed.contains_key(*path));
        altered.chain(unlisted.map(|path| Self::new(path, "unlisted"))).collect()
    }

    pub fn under(self, folder: &str) -> Self {
        Self { path: [folder, &self.path].join("/").trim_matches('/').to_owned(), ..self }
    }
}

impl fmt::Display for Discrepancy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A stranger's file name must not reach the terminal as control codes.
        let text = format!("{}: {}", self.path, self.what);
        formatter.write_str(&text.replace(char::is_control, "\u{fffd}"))
    }
}
