//! A height function, and the square of triangles that samples it.

use std::sync::Arc;

use glam::{DVec2, DVec3, UVec2, Vec3, Vec3Swizzles, dvec2, vec3};

use crate::asset::{Heightmap, Mesh, Placement, Vertex};
use crate::experiment::Terrain;
use crate::scene::placement::Rows;

const GRASS: Vec3 = vec3(0.27, 0.29, 0.11);
const SEGMENTS: u32 = 64;
/// A heightmap gets a segment between each two pixels, up to this many.
const MOST_FITTED_SEGMENTS: u32 = 256;
/// And up to this many, if the heights of placements need them.
const MOST_REFINED_SEGMENTS: u32 = 1024;

#[derive(Clone, Debug)]
pub struct Grid {
    spec: Terrain,
    heightmap: Option<Arc<Heightmap>>,
    center: DVec3,
    size: f64,
    segments: u32,
    /// Of the corners, row by row.
    heights: Vec<f64>,
}

impl Grid {
    /// With `"auto"` segments, it is as fine as it takes for `placed` to stand on it. If none is
    /// that fine, it is no finer than without them.
    pub fn new(
        spec: &Terrain,
        heightmap: Option<Arc<Heightmap>>,
        center: DVec3,
        placed: &[&Rows],
    ) -> Self {
        let grid = |segments| Self::with_segments(spec, heightmap.clone(), center, segments);
        if let Some(segments) = spec.segments.0 {
            return grid(segments);
        }
        let between_pixels = heightmap.as_ref().map(|map| map.size[0].max(map.size[1]) - 1);
        let coarsest = between_pixels.map_or(SEGMENTS, |count| count.min(MOST_FITTED_SEGMENTS));
        // Corners that lie on the pixels fit far better than a few more that do not.
        let finer = |segments: &u32| match between_pixels {
            Some(count) if *segments < count => Some(count.min(2 * segments)),
            _ => Some(2 * segments),
        };
        let fits = |grid: &Self| {
            let fit = |rows: &Rows| {
                !rows.list.iter().any(|row| grid.is_too_coarse_for(row, rows.tolerance))
            };
            placed.iter().all(|rows| fit(rows))
        };
        std::iter::successors(Some(coarsest), finer)
            .take_while(|segments| *segments <= MOST_REFINED_SEGMENTS)
            .map(grid)
            .find(fits)
            .unwrap_or_else(|| grid(coarsest))
    }

    fn with_segments(
        spec: &Terrain,
        heightmap: Option<Arc<Heightmap>>,
        center: DVec3,
        segments: u32,
    ) -> Self {
        let mut grid = Self {
            heights: Vec::new(),
            spec: spec.clone(),
            heightmap,
            center: center + DVec3::Y * spec.base.expect("resolved"),
            size: spec.size.expect("resolved"),
            segments,
        };
        let side = grid.segments + 1;
        let corners = (0..side * side)
            .map(|index| grid.grid_point(dvec2((index % side).into(), (index / side).into())));
        grid.heights = corners.map(|at| grid.formula_height(at)).collect();
        grid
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
        let (Some(y), None) = (row.y, self.spec.segments.0) else { return false };
        let at = dvec2(row.x, row.z);
        // Engines differ in what they take to lie between four pixels.
        let twist = self.heightmap.as_ref().map_or(0.0, |map| {
            map.twist((at - self.center.xz()) / self.size + 0.5) * self.spec.height
        });
        (y - self.formula_height(at)).abs() <= tolerance + twist
            && (y - self.mesh_height(at)).abs() > tolerance
    }

    /// The height function at (x, z).
    pub fn formula_height(&self, at: DVec2) -> f64 {
        self.center.y + self.height_from_center(at - self.center.xz())
    }

    fn height_from_center(&self, at: DVec2) -> f64 {
        if let Some(map) = &self.heightmap {
            return map.height(at / self.size + 0.5) * self.spec.height;
        }
        let waves = self.spec.waves.get().map_or(0.0, |waves| {
            let phase = at * DVec2::from(waves.frequency);
            waves.height * libm::sin(phase.x) * libm::cos(phase.y)
        });
        at.dot(self.spec.slope.expect("resolved").into()) + waves
    }

    /// The height of the triangle over (x, z), or of the nearest edge beyond the ground.
    pub fn mesh_height(&self, at: DVec2) -> f64 {
        let segments = DVec2::splat(self.segments.into());
        let grid =
            (((at - self.center.xz()) / self.size + 0.5) * segments).clamp(DVec2::ZERO, segments);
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

    fn grid_point(&self, grid: DVec2) -> DVec2 {
        self.center.xz() + (grid / f64::from(self.segments) - 0.5) * self.size
    }

    fn vertex(&self, column: u32, row: u32) -> Vertex {
        let at = self.grid_point(dvec2(column.into(), row.into()));
        let step = self.size / f64::from(self.segments);
        let rise = |way: DVec2| {
            self.formula_height(at + way * step) - self.formula_height(at - way * step)
        };
        let slope = (dvec2(rise(DVec2::X), rise(DVec2::Y)) / (2.0 * step)).as_vec2();
        let position = vec3(at.x as f32, self.formula_height(at) as f32, at.y as f32);
        Vertex::new(position, vec3(-slope.x, 1.0, -slope.y).normalize(), GRASS)
    }
}
