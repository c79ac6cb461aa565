//! Coarser levels of a mesh: edges collapsed on solid parts, and leaves thinned.

mod collapse;
mod foliage;
#[cfg(test)]
pub(crate) mod tests;
mod visibility;

use std::fmt;

use glam::Vec3;
use meshopt::SimplifyOptions;
use rayon::prelude::*;
use serde::Serialize;

use super::mesh::{compact, longest_side};
use super::{Alpha, Material, Mesh, deviation};
use collapse::MergedMesh;

/// How near to its ratio a level must land, as a share of that ratio.
const TOLERANCE: f64 = 0.02;
/// A level that misses its ratio is kept only if it has less than this share of the one before.
const WORTH_KEEPING: f64 = 0.9;

/// The error, as a share of a plant's size, that its wood takes on to spare its leaves.
const WOOD_ERROR: f32 = 0.03;

/// How much the test poses count beside the rest pose.
const POSE_WEIGHT: f32 = 10.0;
/// A level whose error, as a share of the mesh's size, is over this is tried with a lower weight.
const VISIBLE_ERROR: f64 = 0.02;
const LOW_POSE_WEIGHT: f32 = 0.3;

/// How far each joint turns in a test pose, in radians.
pub const TEST_BEND: f32 = 1.2;

/// Triangles of one material.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    pub mesh: &'a Mesh,
    pub textured: bool,
    pub see_through: bool,
    /// Where each vertex is in two test poses, at the mesh's own scale, or nothing if it is rigid.
    pub poses: &'a [[Vec3; 2]],
    /// For each vertex, a hash of its further texture coordinates, or nothing if there are none.
    pub charts: &'a [u64],
}

impl<'a> Surface<'a> {
    pub fn rigid(mesh: &'a Mesh, material: &Material) -> Self {
        Self {
            mesh,
            textured: material.texture.is_some(),
            see_through: material.alpha != Alpha::Opaque,
            poses: &[],
            charts: &[],
        }
    }
}

/// What is left of a surface.
pub struct Reduced {
    pub mesh: Mesh,
    /// For each vertex, the one that it came from.
    pub sources: Vec<u32>,
}

pub struct Simplified {
    /// `None` if the level was dropped.
    pub surfaces: Option<Vec<Reduced>>,
    pub report: LevelReport,
}

#[derive(Clone, Debug, Serialize)]
pub struct LevelReport {
    pub ratio: f64,
    pub triangles: usize,
    /// The share of the triangles that is left.
    pub reached: f64,
    /// How far the full surface is from the level at most, as a share of the longest side of its box.
    pub error: f64,
    pub dropped: bool,
    /// Why it was dropped, or missed its ratio.
    pub reason: Option<&'static str>,
}

impl fmt::Display for LevelReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ratio, triangles, error, .. } = self;
        if self.dropped {
            write!(formatter, "ratio {ratio} is dropped")?;
        } else {
            let percent = error * 100.0;
            write!(
                formatter,
                "ratio {ratio} has {triangles} triangles and an error of {percent:.2}%"
            )?;
        }
        self.reason.map_or(Ok(()), |reason| write!(formatter, "; {reason}"))
    }
}

/// A level of `surfaces` for each of `ratios`, which fall. Each is made from the full mesh.
pub fn levels(surfaces: &[Surface<'_>], ratios: &[f64]) -> Vec<Simplified> {
    let mut levels = simplify(MergedMesh::new(surfaces, POSE_WEIGHT), ratios);
    // A coarse mesh can spend all its triangles on its joints, and lose its shape.
    let is_posed = surfaces.iter().any(|surface| !surface.poses.is_empty());
    if is_posed && levels.iter().any(|level| level.report.error > VISIBLE_ERROR) {
        let others = simplify(MergedMesh::new(surfaces, LOW_POSE_WEIGHT), ratios);
        for (level, other) in levels.iter_mut().zip(others) {
            if level.report.error > VISIBLE_ERROR.max(1.5 * other.report.error) {
                *level = other;
            }
        }
    }
    drop_useless(&mut levels, surfaces.iter().map(|surface| surface.mesh.triangle_count()).sum());
    levels
}

fn simplify(merged: MergedMesh, ratios: &[f64]) -> Vec<Simplified> {
    let total = merged.mesh.triangle_count();
    let (leaves, solid) = foliage::split(&merged);
    let points = deviation::sample(merged.mesh.triangles(), total);
    let size = longest_side(merged.mesh.positions());

    let levels = ratios.par_iter().map(|&ratio| {
        let target = (total as f64 * ratio).round() as usize;
        let mut mesh = Mesh { vertices: merged.mesh.vertices.clone(), indices: Vec::new() };
        let mut for_wood = (solid.len() as f64 / 3.0 * ratio) as usize;
        if !leaves.is_empty() {
            let (least, limit) = (target.saturating_sub(leaves.len() / 3), WOOD_ERROR * size);
            let mut copy = mesh.vertices.clone();
            let coarse =
                merged.collapse(&mut copy, &solid, least, limit, SimplifyOptions::Prune, true);
            for_wood = for_wood.min(coarse.len() / 3);
        }
        let kept =
            foliage::thin(&merged, &mut mesh.vertices, &leaves, target.saturating_sub(for_wood));
        mesh.indices =
            merged.reduce(&mut mesh.vertices, &solid, target.saturating_sub(kept.len() / 3));
        mesh.indices.extend(kept);
        let triangles = mesh.triangle_count();
        let reason = match (triangles as f64 - total as f64 * ratio) / (total as f64 * ratio) {
            miss if miss.abs() <= TOLERANCE => None,
            _ if triangles.abs_diff(target) <= 2 => Some("so few triangles cannot come nearer"),
            ..0.0 => Some("it has fewer, since a loose part can only go whole"),
            _ => Some("fewer triangles would lose its shape or its area"),
        };
        let (surfaces, distance) = rayon::join(
            || separate(&merged, &mesh),
            || deviation::farthest(&points, mesh.triangles()),
        );
        let error = f64::from(distance / size.max(f32::MIN_POSITIVE));
        let reached = triangles as f64 / total as f64;
        let report = LevelReport { ratio, triangles, reached, error, dropped: false, reason };
        Simplified { surfaces: Some(surfaces), report }
    });
    levels.collect()
}

fn drop_useless(levels: &mut [Simplified], mut before: usize) {
    for Simplified { surfaces, report } in levels {
        let most =
            if report.reason.is_some() { before as f64 * WORTH_KEEPING } else { before as f64 };
        if report.triangles == 0 || report.triangles as f64 >= most {
            *surfaces = None;
            report.dropped = true;
            report.reason = Some("the mesh will not shrink further and keep its shape");
        } else {
            before = report.triangles;
        }
    }
}

/// Sorts the triangles by the surface that each came from.
fn separate(merged: &MergedMesh, mesh: &Mesh) -> Vec<Reduced> {
    let mut lists = vec![Vec::new(); merged.spans.len()];
    for corners in mesh.indices.as_chunks::<3>().0 {
        let surface = merged.surface_of(corners[0]);
        // Borders between surfaces are protected, so this drops nothing.
        if corners.iter().all(|corner| merged.spans[surface].contains(corner)) {
            lists[surface].extend(corners.map(|corner| corner - merged.spans[surface].start));
        }
    }
    let reduced = lists.into_iter().zip(&merged.spans).map(|(mut indices, span)| {
        meshopt::optimize_vertex_cache_in_place(&mut indices, span.len());
        let sources = compact(&mut indices, span.len());
        let vertices =
            sources.iter().map(|source| mesh.vertices[(span.start + source) as usize]).collect();
        Reduced { mesh: Mesh { vertices, indices }, sources }
    });
    reduced.collect()
}
