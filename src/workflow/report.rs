//! Brings a lab's derived files and its manifest up to date.

use rayon::prelude::*;

use super::derive;
use crate::analysis;
use crate::error::{Error, Fault, Result};
use crate::evidence::{
    DERIVATION, Derivation, Discrepancy, Entry, Lab, Listing, Manifest, RunKey, SEAL, StoredRun,
    files,
};
use crate::report::Listed;

#[derive(Debug, Default)]
pub struct Reported {
    pub derived: Vec<RunKey>,
    /// How many runs needed nothing.
    pub current: usize,
    /// What is wrong with the runs that were left alone.
    pub refused: Vec<Discrepancy>,
}

/// With `force`, derives again what seems current.
pub fn report(lab: &Lab, force: bool) -> Result<Reported> {
    if !lab.path(Lab::RESULTS).is_dir() {
        return Err(Error::input(format!("{} has no results folder", lab.root.display()))
            .with_help("make a run with `harness run FILE`, or name the lab with --out"));
    }
    // Checked first, since taking the lock writes a file.
    lab.require_room_to_report()?;
    let _lock = lab.lock()?;
    report_locked(lab, force)
}

pub(super) fn report_locked(lab: &Lab, force: bool) -> Result<Reported> {
    lab.require_room_to_report()?;
    let before = lab.manifest()?.map(|manifest| manifest.files).unwrap_or_default();
    let mut files = lab.scan()?;
    let keys = Vec::from_iter(RunKey::all_in(&files));
    let updates: Vec<_> =
        keys.par_iter().map(|key| update(lab, key, &files, &before, force)).collect();

    let mut reported = Reported::default();
    let mut listed = Vec::new();
    for (key, update) in keys.into_iter().zip(updates) {
        let entries = match update? {
            Update::Current(run) => {
                reported.current += 1;
                listed.push(run);
                own_entries(lab, &key, &files)?
            }
            Update::Derived(run) => {
                reported.derived.push(key.clone());
                listed.push(run);
                own_entries(lab, &key, &lab.scan_run(&key)?)?
            }
            // The manifest keeps what it knew of the run, so that `verify` names the damage.
            Update::Refused(problems) => {
                reported.refused.extend(problems);
                key.select(&before)
            }
        };
        for path in key.select(&files).0.keys() {
            files.0.remove(path);
        }
        files.0.extend(entries.0);
    }
    let mut index = Listing::default();
    for (path, content) in derive::index_pages(&listed) {
        // Half an index could not be told from a page of the user's.
        files::replace_with(&lab.path(&path), &content)?;
        index.0.insert(path, Entry::of(&content));
    }
    let deleted = RunKey::all_in(&before)
        .into_iter()
        .filter(|key| files.under(&key.results()).next().is_none());
    let mut folders = Vec::from_iter(deleted.map(|key| key.charts()));
    folders.push(format!("{}/{}", Lab::CHARTS, Lab::TRENDS));
    for (path, entry) in folders.iter().flat_map(|folder| before.under(folder)) {
        let is_unchanged = files.0.get(path) == Some(entry);
        if is_unchanged && !index.0.contains_key(path) {
            files.0.remove(path);
            lab.remove(path)?;
        }
    }
    files.0.extend(index.0);
    lab.write_manifest(&Manifest { analysis: analysis::VERSION, files })?;
    Ok(reported)
}

/// A run's entries among `found`, without whatever someone has put among its charts. So `verify`
/// names such a file, and it is never taken for one of ours and removed.
fn own_entries(lab: &Lab, key: &RunKey, found: &Listing) -> Result<Listing> {
    let derivation: Derivation = files::read_json(&lab.path(&key.results()).join(DERIVATION))?;
    let mut entries = key.select(found);
    entries
        .0
        .retain(|path, _| path.starts_with(Lab::RESULTS) || derivation.files.contains_key(path));
    Ok(entries)
}

enum Update {
    Current(Listed),
    Derived(Listed),
    Refused(Vec<Discrepancy>),
}

fn update(
    lab: &Lab,
    key: &RunKey,
    files: &Listing,
    before: &Listing,
    force: bool,
) -> Result<Update> {
    let folder = key.results();
    let stored = match StoredRun::in_lab(lab, key, files) {
        Ok(stored) => stored,
        Err(problems) => return Ok(Update::Refused(problems)),
    };
    let (derivation, seal) = (stored.derivation(), format!("{folder}/{SEAL}"));
    let mut known_seals =
        derivation.iter().map(|derivation| derivation.seal.as_str()).chain(before.sha256(&seal));
    if known_seals.any(|known| known != stored.seal()) {
        let problem = Discrepancy::new(seal, "changed since the run was first reported");
        return Ok(Update::Refused(vec![problem]));
    }
    let is_current = derivation.as_ref().is_some_and(|derivation| {
        let is_intact = |(path, sha256): (&String, &String)| files.sha256(path) == Some(sha256);
        !force
            && derivation.analysis == analysis::VERSION
            && derivation.files.contains_key(&key.page())
            && derivation.files.iter().all(is_intact)
    });
    let update = if is_current {
        derive::listed(&stored).map(Update::Current)
    } else {
        rederive(lab, &stored, derivation, files)
            .and_then(|()| derive::listed(&stored))
            .map(Update::Derived)
    };
    match update {
        Err(error) if error.fault == Fault::Evidence => {
            Ok(Update::Refused(vec![Discrepancy::new(folder, error)]))
        }
        update => update,
    }
}

fn rederive(lab: &Lab, stored: &StoredRun, old: Option<Derivation>, found: &Listing) -> Result<()> {
    let (key, run) = (stored.key(), stored.load()?);
    let figures = derive::figures(stored, &run)?;
    let pages = derive::pages(stored, &run, &figures.tables)?;
    let folder = key.results();
    let tables = figures.tables.into_iter().map(|(name, csv)| (format!("{folder}/{name}"), csv));
    let mut written = Listing::default();
    for (path, content) in tables.chain(figures.heat_maps).chain(pages) {
        files::write(&lab.path(&path), &content)?;
        written.0.insert(path, Entry::of(&content));
    }

    let was_derived =
        |path: &str| old.as_ref().is_some_and(|derivation| derivation.files.contains_key(path));
    for (path, _) in found.under(&key.charts()) {
        if was_derived(path) && !written.0.contains_key(path) {
            lab.remove(path)?;
        }
    }
    // Last, so that work that is cut short is done again.
    let derivation = Derivation {
        analysis: analysis::VERSION,
        seal: stored.seal().to_owned(),
        files: written.hashes(),
    };
    files::write(&stored.folder.join(DERIVATION), files::pretty_json(&derivation))
}
