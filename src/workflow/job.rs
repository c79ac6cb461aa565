//! What to draw, and with what.

use super::inputs::Loaded;
use crate::error::{FileContext, Result};
use crate::experiment::{Backends, Source};
use crate::measure::protocol::Device;
use crate::measure::{Contender, Launcher, Progress, adapters};
use crate::record::Side;

/// What `--quick` sets, before the user's own overrides.
const QUICK: [&str; 4] = ["trials.count=3", "trials.warmup=2", "trials.frames=8", "trials.burst=2"];

/// The means of drawing.
pub struct Rig<'a> {
    pub launcher: Launcher,
    /// A position in the list of adapters, or part of a name.
    pub adapter: Option<String>,
    pub progress: &'a dyn Fn(&Progress),
}

impl Rig<'_> {
    pub(super) fn contender(&self, side: Side, loaded: &Loaded) -> Result<Contender> {
        Ok(Contender {
            side,
            launcher: self.launcher.clone(),
            source: loaded.source.clone(),
            planted: None,
            files: loaded.files.values().flatten().map(|file| file.sha256.clone()).collect(),
            cache: tempfile::tempdir().writing(&std::env::temp_dir())?.into(),
        })
    }

    pub(super) fn devices(&self, backends: &Backends) -> Result<Vec<Device>> {
        adapters::choose(&self.launcher.start()?.adapters()?, backends, self.adapter.as_deref())
    }
}

/// An experiment as a command line gives it.
#[derive(Clone, Debug)]
pub struct Job {
    pub file: Source,
    /// `key=value` pairs.
    pub overrides: Vec<String>,
    pub quick: bool,
}

impl Job {
    pub(super) fn source(&self) -> Source {
        self.over(&self.file, &[])
    }

    /// `file`, with a command's own `presets` and then the user's overrides.
    pub(super) fn over(&self, file: &Source, presets: &[&str]) -> Source {
        let presets =
            presets.iter().chain(QUICK.iter().filter(|_| self.quick)).map(ToString::to_string);
        Source {
            overrides: presets.chain(self.overrides.iter().cloned()).collect(),
            ..file.clone()
        }
    }
}
