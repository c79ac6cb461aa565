//! Other engines: which adapter each draws on, and which variants it can draw.

use super::protocol::{Brief, Device};
use super::{Contender, Launcher};
use crate::error::{Error, Fault, Result};
use crate::experiment::{Backend, Name};
use crate::record::{Adapter, Casting};

/// A program that the command line names, and the variants that ask for it.
#[derive(Clone, Debug)]
pub struct Engine {
    pub name: Name,
    pub launcher: Launcher,
    pub briefs: Vec<Brief>,
}

impl Engine {
    /// The adapter that it draws on when left to itself.
    pub fn own_adapter(&self) -> Result<Adapter> {
        Ok(self.launcher.start()?.load(None, &[])?.adapter)
    }

    fn cast(&self, backend: Backend) -> Result<Vec<Casting>> {
        let mut worker = self.launcher.start()?;
        let adapter = worker.load(Some(backend), &[])?.adapter;
        let mut castings = Vec::new();
        for briefs in self.briefs.chunks(crate::analysis::design::BATCH) {
            let refused = (adapter.backend == backend)
                .then(|| worker.load(Some(backend), briefs))
                .transpose()?;
            castings.extend(briefs.iter().map(|brief| Casting {
                backend,
                variant: brief.name.clone(),
                adapter: adapter.clone(),
                unsupported: match &refused {
                    Some(loaded) => loaded.unsupported.get(&brief.name).cloned(),
                    None => Some(format!("{} draws on {}", self.name, adapter.backend)),
                },
            }));
        }
        Ok(castings)
    }
}

/// What the engines of the first contender say of each device, before anything is measured. A variant
/// that another side cannot draw, or draws on another adapter, cannot be gated.
pub fn cast(contenders: &[Contender], devices: &[Device]) -> Result<Vec<Casting>> {
    let of = |contender: &Contender| -> Result<Vec<Casting>> {
        let pairs = devices
            .iter()
            .flat_map(|device| contender.engines.iter().map(move |engine| (device, engine)));
        Ok(pairs
            .map(|(device, engine)| engine.cast(device.adapter.backend))
            .collect::<Result<Vec<_>>>()?
            .concat())
    };
    let castings = of(&contenders[0])?;
    for other in contenders[1..].iter().filter(|other| !other.engines.is_empty()) {
        for theirs in of(other)? {
            let is_same = |ours: &&Casting| {
                (ours.backend, &ours.variant) == (theirs.backend, &theirs.variant)
            };
            let Some(ours) =
                castings.iter().find(is_same).filter(|ours| ours.unsupported.is_none())
            else {
                continue;
            };
            let differs = (!ours.adapter.is_same_as(&theirs.adapter))
                .then(|| format!("it draws on {}, and not on {}", theirs.adapter, ours.adapter));
            if let Some(why) = theirs.unsupported.or(differs) {
                return Err(Error::new(
                    Fault::NoVerdict,
                    format!(
                        "no verdict, since the {} cannot draw {}: {why}",
                        other.side, ours.variant
                    ),
                ));
            }
        }
    }
    Ok(castings)
}
