//! What to draw, and with what.

use super::engines::{self, Commands};
use super::inputs::LoadedExperiment;
use crate::error::Result;
use crate::experiment::ExperimentFile;
use crate::measure::source::OurRenderer;
use crate::measure::{Contender, Launcher, Progress};
use crate::record::Side;

/// What `--quick` sets, before the user's own overrides.
const QUICK: [&str; 4] = ["trials.count=3", "trials.warmup=2", "trials.frames=8", "trials.burst=2"];

/// The means of drawing.
#[derive(Clone)]
pub struct Runner<'a> {
    pub launcher: Launcher,
    /// A position in the list of adapters, or part of a name.
    pub adapter: Option<String>,
    pub engines: Commands,
    pub progress: &'a dyn Fn(&Progress),
}

impl Runner<'_> {
    pub(super) fn contender(&self, side: Side, loaded: &LoadedExperiment) -> Result<Contender> {
        let inputs = loaded.files.values().flatten().map(|file| file.sha256.clone()).collect();
        let renderer = OurRenderer::new(&self.launcher, loaded.file.clone(), inputs)?;
        let (adapter, folder) = (self.adapter.as_deref(), renderer.cache.path());
        let others = engines::sources(loaded, &self.engines, &self.launcher, adapter, folder)?;
        Ok(Contender { side, renderer: renderer.into(), others, planted: None })
    }
}

/// An experiment as a command line gives it.
#[derive(Clone, Debug)]
pub struct Job {
    pub file: ExperimentFile,
    /// `key=value` pairs.
    pub overrides: Vec<String>,
    pub quick: bool,
}

impl Job {
    pub(super) fn source(&self) -> ExperimentFile {
        self.over(&self.file, &[])
    }

    /// `file`, with a command's own `presets` and then the user's overrides.
    pub(super) fn over(&self, file: &ExperimentFile, presets: &[&str]) -> ExperimentFile {
        let presets =
            presets.iter().chain(QUICK.iter().filter(|_| self.quick)).map(ToString::to_string);
        ExperimentFile {
            overrides: presets.chain(self.overrides.iter().cloned()).collect(),
            ..file.clone()
        }
    }
}
