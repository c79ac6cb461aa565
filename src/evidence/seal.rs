//! `SHA256SUMS`: the hashes of a run's raw files, as `sha256sum -c` reads them.

use std::collections::BTreeMap;
use std::path::Path;

use super::{DERIVATION, Discrepancy, Listing, SEAL, TABLES, files};
use crate::error::Result;

pub fn write(folder: &Path) -> Result<()> {
    let hashes = Listing::scan(folder, &[""])?.hashes();
    let lines: String = hashes.iter().map(|(path, sha256)| format!("{sha256}  {path}\n")).collect();
    files::write(&folder.join(SEAL), lines)?;
    // A power cut must not leave a sealed run with empty files.
    for name in hashes.keys() {
        files::sync(&folder.join(name))?;
    }
    files::sync(&folder.join(SEAL))
}

/// How the files `found` in a run's `folder` differ from its seal.
pub fn check(folder: &Path, found: &Listing) -> Vec<Discrepancy> {
    if !found.0.contains_key(SEAL) {
        return vec![Discrepancy::new(SEAL, "missing")];
    }
    let Some(sealed) = files::read_text(&folder.join(SEAL)).ok().as_deref().and_then(parse) else {
        return vec![Discrepancy::new(SEAL, "not a list of hashes")];
    };
    let mut raw = found.hashes();
    raw.retain(|path, _| ![SEAL, DERIVATION].iter().chain(&TABLES).any(|name| name == path));
    Discrepancy::between(&sealed, &raw)
}

fn parse(text: &str) -> Option<BTreeMap<String, String>> {
    let entry =
        |line: &str| line.split_once("  ").map(|(sha256, path)| (path.into(), sha256.into()));
    text.lines().map(entry).collect()
}
