//! A height function, and the square of triangles that samples it.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3, Vec3Swizzles, dvec2, vec3};

use crate::asset::{Heightmap, Mesh, Placement, Vertex};
use crate::experiment::{Placements, Relief};
use crate::scene::placement::Rows;

const GRASS: Vec3 = vec3(0.27, 0.29, 0.11);
const SEGMENTS: u32 = 64;
/// A heightmap gets a segment between each two pixels, up to this many.
const MOST_FITTED_SEGMENTS: u32 = 256;
/// And up to this many, if the heights of placements need them.
const MOST_REFINED_SEGMENTS: u32 = 1024;

#[derive(Clone, Debug)]
pub struct Grid {
    relief: Relief<Arc<Heightmap>>,
    center: DVec3,
    size: f64,
    segments: u32,
    has_auto_segments: bool,
    /// Of the corners, row by row.
    heights: Vec<f64>,
}

impl Grid {
    /// With `"auto"` segments, it is as fine as it takes for `placements` to stand on it. If none is
    /// that fine, it is no finer than without them.
    pub fn new(
        relief: Relief<Arc<Heightmap>>,
        center: DVec3,
        size: f64,
        segments: Option<u32>,
        placements: &[Placements<Rows>],
    ) -> Self {
        let has_auto_segments = segments.is_none();
        let grid = |segments| {
            let relief = relief.clone();
            Self { relief, center, size, segments, has_auto_segments, heights: Vec::new() }
                .sampled()
        };
        if let Some(segments) = segments {
            return grid(segments);
        }
        let between_pixels = match &relief {
            Relief::Heightmap { map, .. } => Some(map.size[0].max(map.size[1]) - 1),
            Relief::Formula { .. } => None,
        };
        let coarsest = between_pixels.map_or(SEGMENTS, |count| count.min(MOST_FITTED_SEGMENTS));
        // Corners that lie on the pixels fit far better than a few more that do not.
        let finer = |segments: &u32| match between_pixels {
            Some(count) if *segments < count => Some(count.min(2 * segments)),
            _ => Some(2 * segments),
        };
        let fits = |grid: &Self| {
            placements.iter().all(|placements| {
                let Placements::File(rows) = placements else { return true };
                !rows.list.iter().any(|row| grid.is_too_coarse_for(row, rows.tolerance))
            })
        };
        std::iter::successors(Some(coarsest), finer)
            .take_while(|segments| *segments <= MOST_REFINED_SEGMENTS)
            .map(grid)
            .find(fits)
            .unwrap_or_else(|| grid(coarsest))
    }

    fn sampled(self) -> Self {
        let side = self.segments + 1;
        let corners = (0..side * side).map(|index| self.grid_point(index % side, index / side));
        Self { heights: corners.map(|at| self.formula_height(at)).collect(), ..self }
    }

    pub fn mesh(&self) -> Mesh {
        let side = self.segments + 1;
        let vertices = (0..side * side).map(|index| self.vertex(index % side, index / side));
        let cells = (0..self.segments).flat_map(|z| (0..self.segments).map(move |x| z * side + x));
        let indices =
            cells.flat_map(|at| [at, at + side, at + 1, at + 1, at + side, at + side + 1]);
        Mesh { vertices: vertices.collect(), indices: indices.collect() }.optimized()
    }

    /// Whether a row's own height is on the height function, and only `"auto"` segments miss it.
    pub fn is_too_coarse_for(&self, row: &Placement, tolerance: f64) -> bool {
        let Some(y) = row.y.filter(|_| self.has_auto_segments) else { return false };
        let at = dvec2(row.x, row.z);
        // Engines differ in what they take to lie between four pixels.
        let twist = match &self.relief {
            Relief::Heightmap { map, height } => map.twist(self.uv(at)) * height,
            Relief::Formula { .. } => 0.0,
        };
        (y - self.formula_height(at)).abs() <= tolerance + twist
            && (y - self.mesh_height(at)).abs() > tolerance
    }

    /// The height function at (x, z).
    pub fn formula_height(&self, at: DVec2) -> f64 {
        let above_center = match &self.relief {
            Relief::Heightmap { map, height } => map.height(self.uv(at)) * height,
            Relief::Formula { slope, waves } => {
                let at = at - self.center.xz();
                let waves = waves.map_or(0.0, |waves| {
                    let phase = at * DVec2::from(waves.frequency);
                    waves.height * libm::sin(phase.x) * libm::cos(phase.y)
                });
                at.dot(*slope) + waves
            }
        };
        self.center.y + above_center
    }

    /// From 0 to 1 across the square.
    fn uv(&self, at: DVec2) -> DVec2 {
        (at - self.center.xz()) / self.size + 0.5
    }

    /// The height of the triangle over (x, z), or of the nearest edge beyond the ground.
    pub fn mesh_height(&self, at: DVec2) -> f64 {
        let segments = DVec2::splat(self.segments.into());
        let grid = (self.uv(at) * segments).clamp(DVec2::ZERO, segments);
        let cell = grid.as_uvec2().min(UVec2::splat(self.segments - 1));
        let corner = |x: u32, z: u32| {
            self.heights[((cell.y + z) * (self.segments + 1) + cell.x + x) as usize]
        };
        let [u, v] = (grid - cell.as_dvec2()).to_array();
        let (along_x, along_z) = (corner(1, 0), corner(0, 1));
        if u + v <= 1.0 {
            corner(0, 0) * (1.0 - u - v) + along_x * u + along_z * v
        } else {
            corner(1, 1) * (u + v - 1.0) + along_x * (1.0 - v) + along_z * (1.0 - u)
        }
    }

    fn grid_point(&self, column: u32, row: u32) -> DVec2 {
        self.center.xz()
            + (dvec2(column.into(), row.into()) / f64::from(self.segments) - 0.5) * self.size
    }

    fn vertex(&self, column: u32, row: u32) -> Vertex {
        let at = self.grid_point(column, row);
        let step = self.size / f64::from(self.segments);
        let rise = |way: DVec2| {
            self.formula_height(at + way * step) - self.formula_height(at - way * step)
        };
        let slope = (dvec2(rise(DVec2::X), rise(DVec2::Y)) / (2.0 * step)).as_vec2();
        let position = vec3(at.x as f32, self.formula_height(at) as f32, at.y as f32);
        Vertex::new(position, vec3(-slope.x, 1.0, -slope.y).normalize(), GRASS)
    }
}
