//! A sealed run on disk.

use std::path::{Path, PathBuf};

use image::RgbImage;
use serde::Deserialize;

use super::lab::is_plain_relative;
use super::{
    DERIVATION, Derivation, Discrepancy, EXPERIMENT, INFO, Lab, Listing, OBSERVATIONS, RAYCASTS,
    RunKey, SAMPLES, SEAL, files, pictures, seal,
};
use crate::error::{Error, Fault, FileContext, Result};
use crate::experiment::{Experiment, ExperimentFile, NoAssets};
use crate::record::{FORMAT, Run, RunInfo, Status};

/// A complete run whose raw files are those that it was sealed with.
pub struct StoredRun {
    pub info: RunInfo,
    pub folder: PathBuf,
    /// The folder's files, derived ones too.
    pub files: Listing,
}

impl StoredRun {
    /// Opens the run in `folder`, where a scan `found` these files.
    pub fn open(folder: &Path, found: Listing) -> Result<Self, Vec<Discrepancy>> {
        let broken = seal::check(folder, &found);
        if !broken.is_empty() {
            return Err(broken);
        }
        let info =
            read_info(&folder.join(INFO)).map_err(|why| vec![Discrepancy::new(INFO, why)])?;
        Ok(Self { info, folder: folder.to_owned(), files: found })
    }

    /// Opens the run that a lab, with these `files`, has at `key`.
    pub fn in_lab(lab: &Lab, key: &RunKey, files: &Listing) -> Result<Self, Vec<Discrepancy>> {
        let folder = key.results();
        let stored = Self::open(&lab.path(&folder), files.within(&folder)).map_err(|problems| {
            Vec::from_iter(problems.into_iter().map(|problem| problem.under(&folder)))
        })?;
        if stored.key() != *key {
            let what = format!("belongs at {}", stored.key().results());
            return Err(vec![Discrepancy::new(folder, what)]);
        }
        Ok(stored)
    }

    pub fn at(folder: &Path) -> Result<Self> {
        Self::open(folder, Listing::scan(folder, &[""])?).map_err(|problems| {
            Error::evidence(format!("in {}, {}", folder.display(), problems[0]))
        })
    }

    pub fn key(&self) -> RunKey {
        RunKey::of(&self.info)
    }

    pub fn seal(&self) -> &str {
        self.files.sha256(SEAL).expect("checked on opening")
    }

    /// `None` if nothing was derived, or if that was cut short.
    pub fn derivation(&self) -> Option<Derivation> {
        files::read_json(&self.folder.join(DERIVATION)).ok()
    }

    pub fn file(&self) -> Result<ExperimentFile> {
        Ok(ExperimentFile::new(EXPERIMENT, &files::read_text(&self.folder.join(EXPERIMENT))?))
    }

    pub fn experiment(&self) -> Result<Experiment> {
        self.file()?.resolve(&mut NoAssets).reading(&self.folder.join(EXPERIMENT), Fault::Evidence)
    }

    pub fn load(&self) -> Result<Run> {
        Ok(Run {
            info: self.info.clone(),
            experiment: self.experiment()?,
            samples: files::read_lines(&self.folder.join(SAMPLES))?,
            observations: files::read_lines(&self.folder.join(OBSERVATIONS))?,
            raycasts: files::read_lines(&self.folder.join(RAYCASTS))?,
        })
    }

    pub fn picture(&self, path: &str) -> Result<RgbImage> {
        if !self.files.0.contains_key(path) {
            return Err(Error::evidence(format!("the run names a picture that it lacks: {path}")));
        }
        Ok(pictures::read(&self.folder.join(path))?.into_rgb8())
    }
}

fn read_info(path: &Path) -> Result<RunInfo, String> {
    /// The one field that every format has.
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let Versioned { format } = files::read_json(path).map_err(|error| error.message)?;
    if !(1..=FORMAT).contains(&format) {
        return Err(format!(
            "its format is {format}, and this harness reads formats 1 to {FORMAT}"
        ));
    }
    let info: RunInfo = files::read_json(path).map_err(|error| error.message)?;
    let id_is_plain = info.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let paths = info.inputs.iter().flat_map(|input| [&input.path, &input.sha256]);
    if !id_is_plain || !paths.chain([&info.id]).all(|path| is_plain_relative(path)) {
        return Err("it holds a path that leads out of the lab".into());
    }
    match info.status {
        Status::Complete => Ok(info),
        Status::Incomplete => Err("the run is incomplete".into()),
    }
}
