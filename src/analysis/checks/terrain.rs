//! Do instances stand on the ground? Control: all of them at the height of their group's centre.

use super::{Check, Kind, Limit, Subject};
use crate::analysis::raycast::{coordinates, is_over_backdrop};
use crate::experiment::{Experiment, Name};
use crate::record::{Raycast, Residual};

pub const OFF_THE_GROUND: &str =
    "place them closer, or widen the ground (terrain.size, or its mesh)";

/// The largest residual that a variant allows one of its groups.
pub fn residual_limit(experiment: &Experiment, variant: &Name, raycast: &Raycast) -> Option<f64> {
    let group = experiment.variant(variant)?.settings.groups.get(&raycast.group)?.get()?;
    Some(group.residual_limit * raycast.model_height)
}

pub(super) fn residuals(subject: &Subject<'_>) -> Vec<Check> {
    let Subject { run, observation, .. } = subject;
    let mut checks = Vec::new();
    for raycast in observation.raycasts.iter().filter_map(|index| run.raycasts.get(*index)) {
        let Raycast { placed, control, misses, .. } = raycast;
        let check = |metric| subject.check(Kind::TerrainResidual, metric).in_group(&raycast.group);
        if is_over_backdrop(run, &observation.arm.variant, &raycast.group) {
            checks.push(check("max").noting("its heights are its own, and no terrain is given"));
            continue;
        }
        let limit = residual_limit(&run.experiment, &observation.arm.variant, raycast);
        if let Some(limit) = limit.filter(|_| *misses < raycast.instances) {
            let max = check("max").controlled(placed.max, Limit::AtMost(limit), Some(control.max));
            checks.push(match raycast.worst.first().filter(|_| placed.max > limit) {
                Some(worst) => max.noting(describe(raycast, worst)),
                None => max,
            });
            checks.push(check("rms").controlled(
                placed.rms,
                Limit::AtMost(limit),
                Some(control.rms),
            ));
        }
        if *misses > 0 {
            let note = format!(
                "{misses} of {} instances are off the ground; {OFF_THE_GROUND}",
                raycast.instances
            );
            checks.push(check("misses").judged(*misses as f64, Limit::AtMost(0.0)).noting(note));
        }
    }
    if checks.is_empty() {
        checks.push(subject.check(Kind::TerrainResidual, "max").noting("no instances on terrain"));
    }
    checks
}

fn describe(raycast: &Raycast, worst: &Residual) -> String {
    let [x, y, z, ground_y] = coordinates(raycast, worst);
    let advice = match raycast.origin {
        [0.0, 0.0, 0.0] => "",
        _ => "; a heightmap or a slope is centred on `origin`, so check that too",
    };
    format!(
        "at x = {x:.2}, z = {z:.2}, its y is {y:.3} and the ground's {ground_y:.3}; \
         with no y in the placements, anchor = \"mesh\" gives contact{advice}"
    )
}
