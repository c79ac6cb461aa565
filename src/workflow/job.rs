//! What to draw, and with what.

use std::collections::BTreeSet;

use super::engines::{self, Commands};
use super::inputs::Loaded;
use crate::error::{FileContext, Result};
use crate::experiment::{Backend, Backends, Experiment, Source};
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
    pub engines: Commands,
    pub progress: &'a dyn Fn(&Progress),
}

impl Rig<'_> {
    pub(super) fn contender(&self, side: Side, loaded: &Loaded) -> Result<Contender> {
        self.contender_with(side, loaded, &self.engines)
    }

    pub(super) fn contender_with(
        &self,
        side: Side,
        loaded: &Loaded,
        commands: &Commands,
    ) -> Result<Contender> {
        let cache = tempfile::tempdir().writing(&std::env::temp_dir())?;
        Ok(Contender {
            side,
            engines: engines::hire(loaded, commands, self, cache.path())?,
            launcher: self.launcher.clone(),
            source: loaded.source.clone(),
            planted: None,
            files: loaded.files.values().flatten().map(|file| file.sha256.clone()).collect(),
            cache: cache.into(),
        })
    }

    /// Where no backend is named, they are those of the other engines, if there are any. If they all
    /// have scenes of their own, our renderer needs no adapter at all.
    pub(super) fn devices_for(
        &self,
        experiment: &Experiment,
        subject: &Contender,
    ) -> Result<Vec<Device>> {
        let backends = &experiment.settings.render.backends;
        if subject.engines.is_empty() {
            return self.devices(backends);
        }
        let briefs = subject.engines.iter().flat_map(|engine| &engine.briefs);
        match backends {
            _ if briefs.filter(|brief| brief.scene.is_none()).count()
                == experiment.variants.len() =>
            {
                let wishes = match backends {
                    Backends::Best => vec![None],
                    Backends::All => Backend::ALL.map(Some).into(),
                    Backends::These(list) => list.iter().copied().map(Some).collect(),
                };
                let theirs = subject
                    .engines
                    .iter()
                    .flat_map(|engine| wishes.iter().map(|wish| engine.adapter(*wish)));
                adapters::choose(
                    &theirs.collect::<Result<Vec<_>>>()?,
                    if *backends == Backends::Best { &Backends::All } else { backends },
                    self.adapter.as_deref(),
                )
            }
            Backends::Best => {
                let theirs = subject.engines.iter().map(|engine| Ok(engine.adapter(None)?.backend));
                self.devices(&Backends::These(Vec::from_iter(
                    theirs.collect::<Result<BTreeSet<_>>>()?,
                )))
            }
            _ => self.devices(backends),
        }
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
