//! Does a crowd's LOD change only what it is meant to?

use super::{Check, Context, Kind, Limit};
use crate::error::Result;
use crate::experiment::Group;
use crate::record::{Drift, Planted};

pub const ANIMATION_CLOCK: Kind = Kind {
    name: "animation-clock",
    purpose: "Clocks, events and places are those of full rate. Control: clocks that lose the skipped frames.",
    rows: animation_clock,
};

fn animation_clock(context: &Context<'_>) -> Result<Vec<Check>> {
    let Some(crowd) = &context.observation.crowd else { return Ok(Vec::new()) };
    if !context.settings.groups().any(|(_, group)| skips_frames(group)) {
        return Ok(vec![context.row("seconds_off").noting("no frame is skipped")]);
    }
    let Planted { value, control } = &crowd.drift;
    let row = |metric, figure: fn(&Drift) -> f64| {
        context.row(metric).controlled(figure(value), Limit::ZERO, Some(figure(control)))
    };
    let mut rows = vec![row("seconds_off", |drift| drift.seconds)];
    if !crowd.events.is_empty() {
        rows.push(row("events_off", |drift| drift.events as f64));
    }
    // A crowd may stay where it is.
    if value.distance + control.distance > 0.0 {
        rows.push(row("root_off", |drift| drift.distance));
    }
    Ok(rows)
}

fn skips_frames(group: &Group) -> bool {
    let Some(animation) = group.animation.get() else { return false };
    let mut levels = match group.lod.get() {
        Some(lod) => lod.level.0.map_or(0..=lod.last_level(), |pinned| pinned..=pinned),
        None => 0..=0,
    };
    levels.any(|level| animation.interval(level as usize) > 1)
}

pub const LOD_STABLE: Kind = Kind {
    name: "lod-stable",
    purpose: "No body flickers between two levels, on the path or under a camera that wobbles at each threshold. Control: no hysteresis.",
    rows: lod_stable,
};

fn lod_stable(context: &Context<'_>) -> Result<Vec<Check>> {
    let Some(crowd) = &context.observation.crowd else { return Ok(Vec::new()) };
    let row = context.row("flickers");
    let crowds = context.settings.groups().filter(|(_, group)| group.animation.get().is_some());
    if crowds.flat_map(|(_, group)| group.lod.get()).all(|lod| lod.level.0.is_some()) {
        return Ok(vec![row.noting("the level is pinned")]);
    }
    let Planted { value, control } = crowd.flickers;
    let row = row.controlled(value as f64, Limit::ZERO, Some(control as f64));
    Ok(vec![if value > 0 { row.noting("raise lod.hysteresis") } else { row }])
}
