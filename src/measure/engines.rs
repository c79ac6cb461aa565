//! Other engines: which adapter each draws on, and which variants it can draw.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::protocol::{Brief, Device, Loaded};
use super::{Contender, Launcher, Worker};
use crate::analysis::design::BATCH;
use crate::error::{Error, Fault, Result};
use crate::experiment::{Backend, Experiment, Name};
use crate::record::{Adapter, Casting};

/// A program that the command line names, and the variants that ask for it.
#[derive(Clone, Debug)]
pub struct Engine {
    pub name: Name,
    pub launcher: Launcher,
    pub briefs: Vec<Brief>,
    /// What its first worker drew on, when asked for each backend.
    adapters: RefCell<BTreeMap<Backend, Adapter>>,
}

impl Engine {
    pub fn new(name: Name, launcher: Launcher) -> Self {
        Self { name, launcher, briefs: Vec::new(), adapters: RefCell::default() }
    }

    /// What it draws on when asked for `backend`, or when left to itself.
    pub fn adapter(&self, backend: Option<Backend>) -> Result<Adapter> {
        Ok(self.launcher.start()?.load(backend, &[])?.adapter)
    }

    /// A browser may fall back on another adapter without a word, so each load is held to the first.
    fn load(&self, worker: &mut Worker, backend: Backend, briefs: &[Brief]) -> Result<Loaded> {
        let loaded = worker.load(Some(backend), briefs)?;
        match self.adapters.borrow_mut().entry(backend).or_insert_with(|| loaded.adapter.clone()) {
            first if first.is_same_as(&loaded.adapter) => Ok(loaded),
            first => Err(worker.failure(&format!("went from {first} to {}", loaded.adapter))),
        }
    }

    /// A worker that is ready to draw variants that it was cast for.
    pub(super) fn start(&self, backend: Backend, briefs: &[Brief]) -> Result<Worker> {
        let mut worker = self.launcher.start()?;
        match self.load(&mut worker, backend, briefs)?.unsupported.pop_first() {
            Some((variant, why)) => {
                Err(worker.failure(&format!("no longer draws {variant}: {why}")))
            }
            None => Ok(worker),
        }
    }

    fn cast(&self, backend: Backend) -> Result<Vec<Casting>> {
        let mut worker = self.launcher.start()?;
        let adapter = self.load(&mut worker, backend, &[])?.adapter;
        let mut castings = Vec::new();
        for briefs in self.briefs.chunks(BATCH) {
            let loaded = (adapter.backend == backend)
                .then(|| self.load(&mut worker, backend, briefs))
                .transpose()?;
            castings.extend(briefs.iter().map(|brief| Casting {
                backend,
                variant: brief.name.clone(),
                adapter: adapter.clone(),
                unsupported: match &loaded {
                    Some(loaded) => loaded.unsupported.get(&brief.name).cloned(),
                    None => Some(format!("the backend of {} is {}", self.name, adapter.backend)),
                },
            }));
        }
        Ok(castings)
    }
}

impl Contender {
    fn castings(&self, devices: &[Device]) -> Result<Vec<Casting>> {
        let pairs = devices.iter().flat_map(|device| {
            self.engines.iter().map(move |engine| engine.cast(device.adapter.backend))
        });
        Ok(pairs.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// What the engines of the first contender say of each device, before anything is measured. A variant
/// that only one side can draw, or that the sides draw on different adapters, cannot be gated.
pub fn cast(contenders: &[Contender], devices: &[Device]) -> Result<Vec<Casting>> {
    let castings = contenders[0].castings(devices)?;
    for other in &contenders[1..] {
        for theirs in other.castings(devices)? {
            let is_same = |ours: &&Casting| {
                (ours.backend, &ours.variant) == (theirs.backend, &theirs.variant)
            };
            let Some(ours) = castings.iter().find(is_same) else { continue };
            let (side, why) = match (ours.unsupported.clone(), theirs.unsupported) {
                (Some(why), None) => (contenders[0].side, why),
                (None, Some(why)) => (other.side, why),
                (None, None) if !ours.adapter.is_same_as(&theirs.adapter) => (
                    other.side,
                    format!("it draws on {}, and not on {}", theirs.adapter, ours.adapter),
                ),
                _ => continue,
            };
            let message =
                format!("no verdict, since the {side} cannot draw {}: {why}", ours.variant);
            return Err(Error::new(Fault::NoVerdict, message));
        }
    }
    Ok(castings)
}

/// Adds the variants that would be left with nothing to be compared with.
pub fn spread_refusals(experiment: &Experiment, castings: &mut Vec<Casting>) {
    let mut refused =
        Vec::from_iter(castings.iter().filter(|casting| casting.unsupported.is_some()).cloned());
    while let Some(reference) = refused.pop() {
        for variant in experiment
            .variants
            .iter()
            .filter(|variant| *experiment.reference(&variant.name) == reference.variant)
        {
            let is_own = |casting: &Casting| {
                (casting.backend, &casting.variant) == (reference.backend, &variant.name)
            };
            if !castings.iter().any(|casting| is_own(casting) && casting.unsupported.is_some()) {
                castings.retain(|casting| !is_own(casting));
                let unsupported = Some(format!("so is the baseline, {}", reference.variant));
                refused.push(
                    castings
                        .push_mut(Casting {
                            variant: variant.name.clone(),
                            unsupported,
                            ..reference.clone()
                        })
                        .clone(),
                );
            }
        }
    }
}
