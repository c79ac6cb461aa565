//! Checks. Each starts by taking the evidence that it needs, and has no row without it. Where a
//! fault can be planted upstream of a check, it is run on that too: its control.

mod budgets;
mod check;
mod crowd;
mod drawing;
mod gate;
mod pictures;
mod terrain;

pub(crate) use check::{Check, Kind, Status};
use check::{Context, Limit};
pub(crate) use gate::{GATE_COUNTS, GATE_PICTURE, GATE_TIME, TIMING};
pub use terrain::{OFF_THE_GROUND, residual_limit};

use super::{Pictures, Tables};
use crate::error::Result;
use crate::record::Run;

/// In the order of `checks.csv`.
pub const KINDS: &[Kind] = &[
    GATE_COUNTS,
    GATE_PICTURE,
    GATE_TIME,
    TIMING,
    budgets::BUDGET,
    terrain::TERRAIN_RESIDUAL,
    pictures::ATLAS_ORIENTATION,
    drawing::CULLING_SAFE,
    crowd::ANIMATION_CLOCK,
    crowd::LOD_STABLE,
    drawing::POPPING,
    pictures::SAME_SCENE,
    pictures::PICTURE,
    drawing::TRIANGLE_COUNT,
    pictures::BACKENDS_AGREE,
    pictures::REPEATABLE,
];

pub fn run_all(run: &Run, tables: &Tables, pictures: Pictures<'_>) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for kind in KINDS {
        for observation in run.subjects() {
            let Some(settings) = run.settings(&observation.arm) else { continue };
            let context = Context { kind, run, settings, tables, observation, pictures };
            checks.extend((kind.rows)(&context)?);
        }
    }
    Ok(checks)
}
