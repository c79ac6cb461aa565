//! One run as a zip file: a small lab of its own, for a reviewer.

use std::path::{Path, PathBuf};

use super::derive;
use super::verify::{VerifyOptions, verify};
use crate::analysis;
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::archive::{self, Content};
use crate::evidence::{
    Entry, Lab, Manifest, RunKey, StoredRun, files, find_by_hash, ownership, sha256, sha256_of_file,
};
use crate::experiment::Name;

pub struct Packed {
    pub path: PathBuf,
    /// The SHA-256 of the manifest in the zip, to publish beside it.
    pub digest: String,
    /// Experiment files with absolute paths, which can hold a user's name.
    pub left_out: Vec<String>,
}

/// `run` is a run's folder, its id in `lab`, or an experiment whose newest run is meant.
pub fn pack(lab: &Lab, run: &Path, output: Option<&Path>, with_inputs: bool) -> Result<Packed> {
    let (lab, key) = find(lab, run)?;
    let _lock = lab.lock_for_reading();
    let folder = lab.path(&key.results());
    let verification = verify(&folder, &VerifyOptions::default())?;
    if let Some(problem) = verification.failures.iter().chain(&verification.unverified).next() {
        return Err(Error::evidence(format!("the run does not verify: {problem}"))
            .with_help("`harness verify` lists all that is wrong"));
    }
    let stored = StoredRun::at(&folder)?;

    let mut files = lab.scan_run(&key)?;
    let mut entries: Vec<_> =
        files.0.keys().map(|path| (path.clone(), Content::File(lab.path(path)))).collect();
    let mut left_out = Vec::new();
    let inputs = if with_inputs { stored.info.inputs.as_slice() } else { &[] };
    for input in inputs {
        let places = [vec![lab.copy_of(input)], lab.places_of(input)].concat();
        let path = find_by_hash(&places, &input.sha256).ok_or_else(|| {
            Error::input(format!("the input {} is gone, or has changed since the run", input.path))
                .with_help("put it back as it was, or pack with --no-assets")
        })?;
        if input.path.ends_with(".toml") {
            let text = std::fs::read_to_string(&path).reading(&path, Fault::Input)?;
            if toml::from_str(&text).is_ok_and(|value| has_absolute_path(&value)) {
                left_out.push(input.path.clone());
                continue;
            }
        }
        let name = format!("{}/{}", Lab::INPUTS, input.path);
        files.0.insert(name.clone(), sha256_of_file(&path).reading(&path, Fault::Input)?);
        entries.push((name, Content::File(path)));
    }
    for (name, content) in derive::index_pages(&[derive::listed(&stored)?]) {
        files.0.insert(name.clone(), Entry::of(&content));
        entries.push((name, Content::Bytes(content)));
    }
    let manifest = Manifest { analysis: analysis::VERSION, files }.to_toml().into_bytes();
    let digest = sha256(&manifest);
    entries.insert(0, (Manifest::NAME.to_owned(), Content::Bytes(manifest)));

    let path = output
        .map_or_else(|| lab.path(&format!("{}-{}.zip", key.experiment, key.id)), Path::to_owned);
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("zip")) {
        return Err(Error::input(format!("{} does not end in .zip", path.display())));
    }
    ownership::require_outside_evidence(&path)?;
    files::require_replaceable(&path, archive::is_pack)?;
    archive::write(&path, &entries)?;
    Ok(Packed { path, digest, left_out })
}

fn has_absolute_path(value: &toml::Value) -> bool {
    match value {
        toml::Value::String(text) => Path::new(text).has_root(),
        toml::Value::Array(list) => list.iter().any(has_absolute_path),
        toml::Value::Table(table) => table.values().any(has_absolute_path),
        _ => false,
    }
}

fn find(lab: &Lab, run: &Path) -> Result<(Lab, RunKey)> {
    if let Some(found) = Lab::around(run).or_else(|| Lab::around(&lab.root.join(run))) {
        return Ok(found);
    }
    let known = lab.manifest()?.map(|manifest| RunKey::all_in(&manifest.files)).unwrap_or_default();
    let stem = run.to_string_lossy().parse::<Name>().map(|name| name.file_stem()).ok();
    let is_meant = |key: &RunKey| {
        run == Path::new(&key.id)
            || run == Path::new(&key.experiment)
            || stem.as_ref() == Some(&key.experiment)
    };
    let key = known.into_iter().rfind(is_meant).ok_or_else(|| {
        Error::input(format!("{} is not a run", run.display()))
            .with_help("give a folder such as results/forest/20270101T000000Z-0123abcd, a run's id, or an experiment's name")
    })?;
    Ok((lab.clone(), key))
}
