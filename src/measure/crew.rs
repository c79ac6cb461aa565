//! The workers that draw one batch of arms.

use super::Worker;
use crate::experiment::Name;
use crate::record::{Arm, Side};

/// One for each side and engine, with the variants that it draws.
#[derive(Default)]
pub struct Crew(pub(super) Vec<(Side, Vec<Name>, Worker)>);

impl Crew {
    pub fn worker(&mut self, arm: &Arm) -> &mut Worker {
        let own = self
            .0
            .iter_mut()
            .find(|(side, variants, _)| *side == arm.side && variants.contains(&arm.variant));
        &mut own.expect("it was hired for this arm").2
    }
}
