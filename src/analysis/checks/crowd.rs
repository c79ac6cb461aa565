//! Do culling and animation LOD change only what they are meant to?

use super::{Check, Kind, Limit, Subject};
use crate::record::{CullingEvidence, Drift, Planted};

const NOT_ANIMATED: &str = "nothing is animated";
const NONE: Limit = Limit::AtMost(0.0);

/// The same pixels with culling on and off. Control: bounds that ignore the pose.
pub(super) fn culling_safe(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::CullingSafe, "pixels_off");
    let Some(CullingEvidence { pixels, frames, frames_culled }) = subject.observation.culling
    else {
        let culls = subject
            .settings()
            .is_some_and(|settings| settings.groups().any(|(_, group)| group.culling.is_on()));
        return check.noting(if culls { "it was not recorded" } else { "culling is off" });
    };
    let note = match frames_culled {
        0 => "nothing is culled on the path, so it was tried at the picture's edge".to_owned(),
        _ => format!("in {frames} of the {frames_culled} frames in which anything is culled"),
    };
    check.controlled(pixels.value as f64, NONE, Some(pixels.control as f64)).noting(note)
}

/// Clocks, events and places are those of full rate. Control: clocks that stop on skipped frames.
pub(super) fn animation_clock(subject: &Subject<'_>) -> Vec<Check> {
    let check = |metric| subject.check(Kind::AnimationClock, metric);
    let Some(crowd) = &subject.observation.crowd else {
        return vec![check("seconds_off").noting(NOT_ANIMATED)];
    };
    let animations = || {
        subject
            .settings()
            .into_iter()
            .flat_map(|settings| settings.groups())
            .flat_map(|(_, group)| group.animation.get().zip(Some(group)))
    };
    let skips = animations().any(|(animation, group)| {
        let levels = group
            .lod
            .get()
            .map_or(0..=0, |lod| lod.level.0.map_or(0..=lod.last_level(), |level| level..=level));
        { levels }.any(|level| animation.interval(level as usize) > 1)
    });
    if !skips {
        return vec![check("seconds_off").noting("no frame is skipped")];
    }
    let Planted { value, control } = &crowd.drift;
    let row = |metric, figure: fn(&Drift) -> f64| {
        check(metric).controlled(figure(value), NONE, Some(figure(control)))
    };
    let mut checks = vec![row("seconds_off", |drift| drift.seconds)];
    // A crowd may have no events, or stay where it is.
    checks
        .extend((!crowd.events.is_empty()).then(|| row("events_off", |drift| drift.events as f64)));
    checks.extend(
        (value.distance + control.distance > 0.0).then(|| row("root_off", |drift| drift.distance)),
    );
    checks
}

/// No body flickers between two levels. Control: no hysteresis.
pub(super) fn lod_stable(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::LodStable, "flickers");
    let Some(crowd) = &subject.observation.crowd else { return check.noting(NOT_ANIMATED) };
    let groups = subject.settings().into_iter().flat_map(|settings| settings.groups());
    let mut lods = groups
        .filter(|(_, group)| group.animation.get().is_some())
        .flat_map(|(_, group)| group.lod.get());
    if lods.all(|lod| lod.level.0.is_some()) {
        return check.noting("the level is pinned");
    }
    let check =
        check.controlled(crowd.flickers.value as f64, NONE, Some(crowd.flickers.control as f64));
    if crowd.flickers.value > 0 { check.noting("raise lod.hysteresis") } else { check }
}
