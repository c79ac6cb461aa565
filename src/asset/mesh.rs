//! Indexed triangle lists.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear RGB.
    pub color: Vec3,
}

/// Triangles that are counter-clockwise seen from the front.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Orders the triangles for the vertex cache, and the vertices by first use.
    pub fn optimized(mut self) -> Self {
        meshopt::optimize_vertex_cache_in_place(&mut self.indices, self.vertices.len());
        self.vertices = meshopt::optimize_vertex_fetch(&mut self.indices, &self.vertices);
        self
    }

    pub fn triangle_count(&self) -> usize {
        self.indices.len() / 3
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let (triangles, _) = self.indices.as_chunks::<3>();
        triangles.iter().map(|corners| corners.map(|index| self.vertices[index as usize].position))
    }
}
