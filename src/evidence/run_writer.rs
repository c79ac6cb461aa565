//! A run while it is measured. It is marked incomplete on disk until the moment that it is sealed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use image::{DynamicImage, RgbImage};

use super::pictures::{self, PngCompression};
use super::{
    BASELINE, EXPERIMENT, INFO, Lab, OBSERVATIONS, RAYCASTS, RunKey, SAMPLES, files, seal, sha256,
};
use crate::error::{Fault, FileContext, Result};
use crate::experiment::Experiment;
use crate::record::{Arm, Observation, PicturePath, Raycast, RunInfo, Sample, Status};

/// Uncompressed, so that whatever was written survives a kill.
const PARTIAL_SAMPLES: &str = "samples.jsonl";

pub struct RunWriter {
    pub info: RunInfo,
    pub observations: Vec<Observation>,
    raycasts: Vec<Raycast>,
    folder: PathBuf,
    /// The folders above it that were made for it, from the nearest.
    new_folders: Vec<PathBuf>,
    samples: File,
    /// The first path of each distinct picture, by its size and the hash of its pixels.
    pictures: HashMap<(u32, String), PicturePath>,
    started: Instant,
}

impl RunWriter {
    /// A name that sorts by time and that no other machine will pick.
    pub fn new_id(started: jiff::Timestamp) -> String {
        let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), started);
        format!("{}-{:08x}", started.strftime("%Y%m%dT%H%M%SZ"), random as u32)
    }

    pub fn begin(lab: &Lab, info: RunInfo, experiment: &Experiment) -> Result<Self> {
        let folder = lab.path(&RunKey::of(&info).under(Lab::INCOMPLETE));
        let above = folder.ancestors().skip(1).take(2);
        let new_folders = above.filter(|folder| !folder.exists()).map(PathBuf::from).collect();
        {
            // Another run that is tidying up must not take the folders above this one.
            let _lock = lab.lock()?;
            files::write(&folder.join(INFO), files::pretty_json(&info))?;
        }
        files::write(&folder.join(EXPERIMENT), experiment.to_toml())?;
        let path = folder.join(PARTIAL_SAMPLES);
        Ok(Self {
            samples: File::create(&path).writing(&path)?,
            info,
            observations: Vec::new(),
            raycasts: Vec::new(),
            folder,
            new_folders,
            pictures: HashMap::new(),
            started: Instant::now(),
        })
    }

    pub fn add_baseline(&self, experiment: &Experiment) -> Result<()> {
        files::write(&self.folder.join(BASELINE), experiment.to_toml())
    }

    pub fn add_samples(&mut self, samples: &[Sample]) -> Result<()> {
        self.samples
            .write_all(&files::json_lines(samples))
            .writing(&self.folder.join(PARTIAL_SAMPLES))
    }

    /// Returns its index, which identical raycasts share.
    pub fn add_raycast(&mut self, raycast: Raycast) -> usize {
        self.raycasts.iter().position(|known| *known == raycast).unwrap_or_else(|| {
            self.raycasts.push(raycast);
            self.raycasts.len() - 1
        })
    }

    pub fn add_picture(
        &mut self,
        path: PicturePath,
        picture: &DynamicImage,
    ) -> Result<PicturePath> {
        pictures::write(&self.folder.join(&path), picture, PngCompression::Small)?;
        self.pictures.entry(fingerprint(picture)).or_insert_with(|| path.clone());
        Ok(path)
    }

    /// Like [`Self::add_picture`], but returns the path of an identical picture if there is one.
    pub fn share_picture(
        &mut self,
        path: PicturePath,
        picture: &DynamicImage,
    ) -> Result<PicturePath> {
        match self.pictures.get(&fingerprint(picture)) {
            Some(known) => Ok(known.clone()),
            None => self.add_picture(path, picture),
        }
    }

    pub fn add_clip(&mut self, path: PicturePath, frames: &[RgbImage]) -> Result<PicturePath> {
        pictures::write_clip(&self.folder.join(&path), frames).map(|()| path)
    }

    /// Of an arm that has been surveyed.
    pub fn observation(&mut self, arm: &Arm) -> &mut Observation {
        self.observations.iter_mut().find(|observation| observation.arm == *arm).expect("surveyed")
    }

    /// Brings `run.json` up to date.
    pub fn save_info(&mut self) -> Result<()> {
        self.info.seconds = self.started.elapsed().as_millis() as f64 / 1000.0;
        files::replace_with(&self.folder.join(INFO), files::pretty_json(&self.info))
    }

    /// Seals the run and moves it into `results/`. The caller holds the lab's lock.
    pub fn complete(mut self, lab: &Lab) -> Result<RunKey> {
        self.info.status = Status::Complete;
        let key = RunKey::of(&self.info);
        let new_folders = std::mem::take(&mut self.new_folders);
        let folder = self.seal()?;
        let destination = lab.path(&key.results());
        files::move_folder(&folder, &destination).map_err(|error| {
            error.with_help(format!(
                "the run is sealed: move {} to {}, and call `harness report`",
                folder.display(),
                destination.display()
            ))
        })?;
        for emptied in new_folders {
            // It fails, as it should, on a folder that holds other runs.
            let _ = fs::remove_dir(emptied);
        }
        Ok(key)
    }

    /// Leaves what was measured where it is, and returns that folder. `cause` holds no path.
    pub fn abandon(mut self, cause: &str) -> PathBuf {
        self.info.stopped_by = Some(cause.to_owned());
        let folder = self.folder.clone();
        // If even this fails, the folder already has the samples and says that it is incomplete.
        let _ = self.seal();
        folder
    }

    fn seal(mut self) -> Result<PathBuf> {
        let partial = self.folder.join(PARTIAL_SAMPLES);
        let samples = File::open(&partial).reading(&partial, Fault::Machine)?;
        let observations = files::json_lines(&self.observations);
        let raycasts = files::json_lines(&self.raycasts);
        files::write_gzip(&self.folder.join(SAMPLES), samples)?;
        files::write_gzip(&self.folder.join(OBSERVATIONS), observations.as_slice())?;
        files::write_gzip(&self.folder.join(RAYCASTS), raycasts.as_slice())?;
        self.save_info()?;
        drop(self.samples);
        // If another program holds it open, it is sealed with the rest and does no harm.
        let _ = files::remove(&partial);
        seal::write(&self.folder)?;
        Ok(self.folder)
    }
}

fn fingerprint(picture: &DynamicImage) -> (u32, String) {
    (picture.width(), sha256(picture.as_bytes()))
}
