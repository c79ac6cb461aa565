//! How far instances are from the ground, by rays against the triangles that are drawn.
//!
//! Nothing here is shared with placement: a formula compared with itself proves nothing.

use std::collections::BTreeSet;
use std::time::Duration;

use glam::{DVec3, Vec2, Vec3, Vec3A, Vec3Swizzles, vec2};
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::builder::build_cwbvh_from_tris;
use obvhs::ray::{Ray, RayHit};
use obvhs::triangle::Triangle;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::stats::{histogram, mean};
use crate::asset::Level;
use crate::experiment::{Name, Variant};
use crate::record::{Raycast, Residual, Residuals, Run};
use crate::scene::{Group, Instance};

const WORST_KEPT: usize = 2000;
const BINS: usize = 40;

pub struct Ground {
    bvh: CwBvh,
    triangles: Vec<Triangle>,
    above: f32,
}

impl Ground {
    pub fn new(level: &Level) -> Self {
        let corners = level.triangles().map(|corners| corners.map(Vec3A::from));
        let triangles: Vec<_> = corners.map(|[v0, v1, v2]| Triangle { v0, v1, v2 }).collect();
        let bvh = build_cwbvh_from_tris(
            &triangles,
            obvhs::BvhBuildParams::fastest_build(),
            &mut Duration::default(),
        );
        let top = level.positions().map(|position| position.y).fold(f32::MIN, f32::max);
        Self { bvh, triangles, above: top + 1.0 }
    }

    /// The height of the topmost triangle at (x, z).
    fn height(&self, at: Vec2) -> Option<f32> {
        // A ray along an edge can slip between two triangles, so try a hair to each side too.
        let hair = vec2(1.0, 0.37) * at.abs().max_element().max(1.0) * 4.0 * f32::EPSILON;
        [at, at + hair, at - hair, at + hair.perp(), at - hair.perp()].into_iter().find_map(|at| {
            let ray = Ray::new_inf(Vec3A::new(at.x, self.above, at.y), Vec3A::NEG_Y);
            let mut hit = RayHit::none();
            let intersect = |ray: &Ray, leaf: usize| {
                self.triangles[self.bvh.primitive_indices[leaf] as usize].intersect(ray)
            };
            self.bvh.ray_traverse(ray, &mut hit, intersect).then_some(self.above - hit.t)
        })
    }

    /// Casts a ray at each instance of a group that is sunk by `sink` on purpose, and at `later`
    /// places of theirs.
    pub fn raycast(&self, group: &Group, later: &[Instance], sink: f32) -> Raycast {
        let positions = || group.instances.iter().map(|instance| instance.position);
        let center =
            (positions().fold(Vec3::MAX, Vec3::min) + positions().fold(Vec3::MIN, Vec3::max)) / 2.0;
        let center_height = self.height(center.xz()).unwrap_or(center.y);
        let cast = |instance: &Instance| {
            let ground_y = self.height(instance.position.xz())?;
            Some(Residual {
                position: instance.position.into(),
                ground_y,
                residual: instance.position.y + sink - ground_y,
                control: center_height - ground_y,
            })
        };
        let mut hits: Vec<Residual> =
            group.instances.par_iter().chain(later).filter_map(cast).collect();
        let instances = group.instances.len() + later.len();
        let misses = instances - hits.len();
        let (placed, control) =
            (spread(&hits, |hit| hit.residual), spread(&hits, |hit| hit.control));
        hits.par_sort_by(|a, b| b.residual.abs().total_cmp(&a.residual.abs()));
        hits.truncate(WORST_KEPT);
        Raycast {
            group: group.name.clone(),
            model_height: group.model.bounds.height().into(),
            instances: instances as u64,
            misses: misses as u64,
            placed,
            control,
            origin: [0.0; 3],
            worst: hits,
        }
    }
}

fn spread(hits: &[Residual], residual: fn(&Residual) -> f32) -> Residuals {
    let sizes = || hits.iter().map(|hit| f64::from(residual(hit).abs()));
    let max = sizes().fold(0.0, f64::max);
    let rms = mean(sizes().map(|size| size * size)).unwrap_or(0.0).sqrt();
    Residuals { max, rms, histogram: histogram(sizes(), max, BINS) }
}

/// A row of `residuals.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResidualRow {
    /// The first variant with this placement.
    pub variant: Name,
    pub group: Name,
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub ground_y: f64,
    pub residual: f64,
    pub control_residual: f64,
}

/// Whether a group's heights are its own, over a ground that is only scenery.
pub fn is_over_backdrop(run: &Run, variant: &Name, group: &Name) -> bool {
    let Some(Variant { settings, .. }) = run.experiment.variant(variant) else { return false };
    settings.terrain.get().is_some_and(|terrain| terrain.backdrop)
        && settings.groups().any(|(name, spec)| name == group && spec.placements.is_some())
}

/// An instance's x, y and z and the ground's y, in the experiment's coordinates.
pub fn coordinates(raycast: &Raycast, hit: &Residual) -> [f64; 4] {
    let [x, y, z] = (DVec3::from(raycast.origin) + Vec3::from(hit.position).as_dvec3()).into();
    [x, y, z, raycast.origin[1] + f64::from(hit.ground_y)]
}

/// Each distinct placement, with the first variant that has it.
pub fn placements(run: &Run) -> Vec<(&Name, &Raycast)> {
    let mut seen = BTreeSet::new();
    let uses = run
        .subjects()
        .flat_map(|seen| seen.raycasts.iter().map(|index| (&seen.arm.variant, *index)));
    uses.filter(|(_, index)| seen.insert(*index))
        .filter_map(|(variant, index)| Some((variant, run.raycasts.get(index)?)))
        .filter(|(variant, raycast)| !is_over_backdrop(run, variant, &raycast.group))
        .collect()
}

pub fn rows(run: &Run) -> Vec<ResidualRow> {
    let rows = placements(run).into_iter().flat_map(|(variant, raycast)| {
        raycast.worst.iter().map(move |hit| {
            let [x, y, z, ground_y] = coordinates(raycast, hit);
            ResidualRow {
                variant: variant.clone(),
                group: raycast.group.clone(),
                x,
                y,
                z,
                ground_y,
                residual: hit.residual.into(),
                control_residual: hit.control.into(),
            }
        })
    });
    rows.collect()
}
