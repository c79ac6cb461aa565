//! Do instances stand on the ground?

use super::{Check, Context, Kind, Limit};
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

pub const TERRAIN_RESIDUAL: Kind = Kind {
    name: "terrain-residual",
    purpose: "Instances stand on the drawn ground, by raycast. Control: all at their group's centre height.",
    rows: |context| {
        let raycasts =
            context.observation.raycasts.iter().filter_map(|at| context.run.raycasts.get(*at));
        Ok(raycasts.flat_map(|raycast| residuals(context, raycast)).collect())
    },
};

fn residuals(context: &Context<'_>, raycast: &Raycast) -> Vec<Check> {
    let (run, variant) = (context.run, &context.observation.arm.variant);
    let Raycast { placed, control, misses, instances, group, .. } = raycast;
    let row = |metric| context.row(metric).in_group(group);
    if is_over_backdrop(run, variant, group) {
        return vec![row("max").noting("its heights are its own, and no terrain is given")];
    }
    let mut rows = Vec::new();
    if let Some(most) =
        residual_limit(&run.experiment, variant, raycast).filter(|_| misses < instances)
    {
        let max = row("max").controlled(placed.max, Limit::AtMost(most), Some(control.max));
        rows.push(match raycast.worst.first().filter(|_| placed.max > most) {
            Some(worst) => max.noting(describe(raycast, worst)),
            None => max,
        });
        rows.push(row("rms").controlled(placed.rms, Limit::AtMost(most), Some(control.rms)));
    }
    if *misses > 0 {
        let note =
            format!("{misses} of {instances} instances are off the ground; {OFF_THE_GROUND}");
        rows.push(row("misses").judged(*misses as f64, Limit::ZERO).noting(note));
    }
    rows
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
