//! Does the renderer's own account of a frame hold?

use super::{Check, Context, Kind, Limit};
use crate::error::Result;
use crate::record::{Activity, CullingEvidence};

pub const CULLING_SAFE: Kind = Kind {
    name: "culling-safe",
    purpose: "Culling changes no pixel along the camera's path. Control: bounds that are too tight.",
    rows: culling_safe,
};

fn culling_safe(context: &Context<'_>) -> Result<Vec<Check>> {
    let Some(culling) = context.observation.culling else { return Ok(Vec::new()) };
    let CullingEvidence { pixels, frames, frames_culled } = culling;
    let note = match frames_culled {
        0 => "nothing is culled on the path".to_owned(),
        _ => format!("in {frames} of the {frames_culled} frames in which anything is culled"),
    };
    let (value, control) = (pixels.value as f64, pixels.control as f64);
    Ok(vec![context.row("pixels_off").controlled(value, Limit::ZERO, Some(control)).noting(note)])
}

pub const POPPING: Kind = Kind {
    name: "popping",
    purpose: "Full detail pops exactly 0. Control: every instance swapped for its coarsest level on that frame.",
    rows: popping,
};

fn popping(context: &Context<'_>) -> Result<Vec<Check>> {
    let observation = context.observation;
    let Some(swap) = observation.pops.as_ref().and_then(|pops| pops.swap) else {
        return Ok(Vec::new());
    };
    let is_finest = |activity: &Activity| activity.levels.0[1..].iter().all(|count| *count == 0);
    if swap.value + swap.control == 0.0 && observation.activity.iter().all(is_finest) {
        return Ok(vec![context.row("pop").noting("it has no coarser level to swap to")]);
    }
    Ok(vec![context.row("pop").controlled(swap.value, Limit::ZERO, Some(swap.control))])
}

pub const TRIANGLE_COUNT: Kind = Kind {
    name: "triangle-count",
    purpose: "Our count of triangles is the driver's. Control: one instance dropped.",
    rows: triangle_count,
};

fn triangle_count(context: &Context<'_>) -> Result<Vec<Check>> {
    let Some(tally) = context.observation.tally else { return Ok(Vec::new()) };
    let off = |driver: u64| tally.submitted.abs_diff(driver) as f64;
    let row = context
        .row("triangles_off")
        .controlled(off(tally.driver), Limit::ZERO, tally.driver_with_one_dropped.map(off))
        .noting(format!("we count {}, the driver {}", tally.submitted, tally.driver));
    Ok(vec![row])
}
