//! A height function, and the square of triangles that samples it.

use std::sync::Arc;

use glam::{DVec2, UVec2, Vec3, dvec2, vec3};

use crate::asset::{Heightmap, Mesh, Vertex};
use crate::experiment::Terrain;

const GRASS: Vec3 = vec3(0.27, 0.29, 0.11);
const SEGMENTS: u32 = 64;
/// A heightmap gets a segment between each two pixels, up to this many.
const MOST_FITTED_SEGMENTS: u32 = 256;

#[derive(Clone, Debug)]
pub struct Grid {
    spec: Terrain,
    heightmap: Option<Arc<Heightmap>>,
    size: f64,
    segments: u32,
    /// Of the corners, row by row.
    heights: Vec<f64>,
}

impl Grid {
    pub fn new(spec: &Terrain, heightmap: Option<Arc<Heightmap>>) -> Self {
        let fitted = heightmap
            .as_ref()
            .map_or(SEGMENTS, |map| (map.size[0].max(map.size[1]) - 1).min(MOST_FITTED_SEGMENTS));
        let mut grid = Self {
            heights: Vec::new(),
            spec: spec.clone(),
            heightmap,
            size: spec.size.expect("resolved"),
            segments: spec.segments.0.unwrap_or(fitted),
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

    /// The height function at (x, z).
    pub fn formula_height(&self, at: DVec2) -> f64 {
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
        let grid = ((at / self.size + 0.5) * segments).clamp(DVec2::ZERO, segments);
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
        (grid / f64::from(self.segments) - 0.5) * self.size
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
