//! Indexed triangle lists.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear RGB.
    pub color: Vec3,
    pub alpha: f32,
    pub uv: Vec2,
}

impl Vertex {
    /// Opaque, and with no texture.
    pub fn new(position: Vec3, normal: Vec3, color: Vec3) -> Self {
        Self { position, normal, color, alpha: 1.0, uv: Vec2::ZERO }
    }
}

/// Triangles that are counter-clockwise seen from the front.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Orders the triangles for the vertex cache, and the vertices by first use.
    pub fn optimized(mut self) -> Self {
        self.optimize();
        self
    }

    /// Returns the old number of each vertex.
    pub(super) fn optimize(&mut self) -> Vec<u32> {
        meshopt::optimize_vertex_cache_in_place(&mut self.indices, self.vertices.len());
        let sources = compact(&mut self.indices, self.vertices.len());
        self.vertices = sources.iter().map(|source| self.vertices[*source as usize]).collect();
        sources
    }

    pub(super) fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.vertices.iter().map(|vertex| vertex.position)
    }

    pub fn triangle_count(&self) -> usize {
        self.indices.len() / 3
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let (triangles, _) = self.indices.as_chunks::<3>();
        triangles.iter().map(|corners| corners.map(|index| self.vertices[index as usize].position))
    }

    pub fn append(&mut self, other: &Self) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(&other.vertices);
        self.indices.extend(other.indices.iter().map(|index| first + index));
    }

    /// The triangles of a convex polygon.
    pub fn fan(corners: usize) -> Vec<u32> {
        (2..corners as u32).flat_map(|corner| [0, corner - 1, corner]).collect()
    }

    /// Adds the band between two rings of vertices. A ring may be one vertex, repeated.
    pub(super) fn join_rings(&mut self, below: &[u32], above: &[u32]) {
        for here in 0..below.len() {
            let next = (here + 1) % below.len();
            let halves =
                [[below[here], below[next], above[next]], [below[here], above[next], above[here]]];
            self.indices.extend(halves.into_iter().filter(|[a, b, c]| a != b && b != c).flatten());
        }
    }

    /// Adds the two triangles between four corners that go round counter-clockwise.
    pub fn add_quad(&mut self, corners: [Vertex; 4]) {
        self.append(&Self { vertices: corners.into(), indices: Self::fan(4) });
    }
}

/// Renumbers `indices` by first use, and returns the old number of each new one.
pub fn compact(indices: &mut [u32], vertex_count: usize) -> Vec<u32> {
    // Zero means unseen, so that the pages of a large, sparsely used table are never touched.
    let mut numbers = vec![0u32; vertex_count];
    let mut sources = Vec::new();
    for index in indices {
        let number = &mut numbers[*index as usize];
        if *number == 0 {
            sources.push(*index);
            *number = sources.len() as u32;
        }
        *index = *number - 1;
    }
    sources
}

/// The least and the greatest corner of the box around `points`.
pub fn bounding_box(points: impl IntoIterator<Item = Vec3>) -> [Vec3; 2] {
    points
        .into_iter()
        .fold([Vec3::MAX, Vec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

/// Of the box around `points`.
pub fn longest_side(points: impl IntoIterator<Item = Vec3>) -> f32 {
    let [low, high] = bounding_box(points);
    (high - low).max_element()
}

/// Twice the triangle's area, along its normal.
pub fn area_normal([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a)
}
