//! The workers that draw one batch of arms.

use std::collections::BTreeSet;

use super::contender::Contender;
use super::protocol::Device;
use super::source::{Seekable, Worker};
use crate::error::Result;
use crate::record::{Arm, Side};

/// One for each side and source.
pub struct Workers(Vec<(Side, Seekable)>);

impl Workers {
    /// They start in the order of `contenders`.
    pub fn spawn<'a>(
        contenders: impl IntoIterator<Item = &'a Contender>,
        device: &Device,
        arms: &[Arm],
    ) -> Result<Self> {
        let mut workers = Vec::new();
        for contender in contenders {
            let own = arms.iter().filter(|arm| arm.side == contender.side);
            for (source, variants) in
                contender.assign(&Vec::from_iter(own.map(|arm| arm.variant.clone())))
            {
                workers.push((contender.side, Seekable::start(source, device, variants)?));
            }
        }
        Ok(Self(workers))
    }

    pub fn of(&mut self, arm: &Arm) -> &mut dyn Worker {
        let mut all = self.0.iter_mut();
        let own = all.find(|(side, worker)| *side == arm.side && worker.draws(&arm.variant));
        &mut own.expect("one was spawned for each arm").1
    }

    /// Those of what the user is studying.
    pub fn notes(&self) -> BTreeSet<String> {
        let subjects = self.0.iter().filter(|(side, _)| side.is_subject());
        subjects.flat_map(|(_, worker)| worker.notes()).collect()
    }
}
