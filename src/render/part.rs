//! All that one draw call binds, but for its pipeline and its instances.

use wgpu::{BufferUsages, VertexAttribute, VertexBufferLayout, VertexStepMode};

use super::binding::Bindings;
use super::gpu::Gpu;
use super::material::Surface;
use super::shaders::Geometry;
use crate::error::Result;

#[derive(Clone)]
pub struct Part {
    pub geometry: Geometry,
    pub surface: Surface,
    pub indices: wgpu::Buffer,
    pub index_count: u32,
    pub vertices: Vec<(wgpu::Buffer, VertexBufferLayout<'static>)>,
    pub maps: Option<Bindings>,
    /// What its geometry reads: an atlas, morph targets, or the ground's colours.
    pub geometry_data: Option<Bindings>,
    pub wind: Option<Bindings>,
}

impl Part {
    pub fn new(gpu: &Gpu, geometry: Geometry, surface: Surface, indices: &[u32]) -> Result<Self> {
        Ok(Self {
            geometry,
            surface,
            indices: gpu.filled("indices", indices, BufferUsages::INDEX)?,
            index_count: indices.len() as u32,
            vertices: Vec::new(),
            maps: None,
            geometry_data: None,
            wind: None,
        })
    }

    pub fn add_vertices<T: bytemuck::Pod>(
        &mut self,
        gpu: &Gpu,
        values: &[T],
        attributes: &'static [VertexAttribute],
    ) -> Result<()> {
        let array_stride = size_of::<T>() as u64;
        let layout =
            VertexBufferLayout { array_stride, step_mode: VertexStepMode::Vertex, attributes };
        self.vertices.push((gpu.filled("vertices", values, BufferUsages::VERTEX)?, layout));
        Ok(())
    }

    /// From `@group(1)` on. Group 0 is the pass's.
    pub fn bindings(&self) -> [Option<&Bindings>; 3] {
        [self.maps.as_ref(), self.geometry_data.as_ref(), self.wind.as_ref()]
    }
}
