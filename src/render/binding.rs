//! Bind groups, whose layouts follow from what is in them.

use wgpu::{BindingResource, BindingType, SamplerBindingType, ShaderStages};
use wgpu::{TextureSampleType, TextureViewDimension};

use super::gpu::Gpu;
use crate::error::Result;

#[derive(Clone)]
pub enum Resource {
    Uniform(wgpu::Buffer),
    Texture(wgpu::TextureView, TextureViewDimension),
    /// Rows of numbers. As a texture, the vertex stage of every backend can read them.
    Table(wgpu::TextureView),
    ShadowMap(wgpu::TextureView),
    Sampler(wgpu::Sampler, SamplerBindingType),
}

/// wgpu shares equal layouts, so a pipeline that was made for one group takes any other like it.
#[derive(Clone)]
pub struct Bindings {
    pub layout: wgpu::BindGroupLayout,
    pub group: wgpu::BindGroup,
}

impl Bindings {
    /// Each resource comes with its `@binding`.
    pub fn new(gpu: &Gpu, label: &str, resources: &[(u32, Resource)]) -> Self {
        let (mut layouts, mut entries) = (Vec::new(), Vec::new());
        for &(binding, ref resource) in resources {
            let (visibility, ty, resource) = resource.describe();
            layouts.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
            entries.push(wgpu::BindGroupEntry { binding, resource });
        }
        let label = Some(label);
        let descriptor = wgpu::BindGroupLayoutDescriptor { label, entries: &layouts };
        let layout = gpu.device.create_bind_group_layout(&descriptor);
        let descriptor = wgpu::BindGroupDescriptor { label, layout: &layout, entries: &entries };
        Self { group: gpu.device.create_bind_group(&descriptor), layout }
    }
}

impl Resource {
    pub fn uniform<T: bytemuck::Pod>(gpu: &Gpu, label: &str, value: &T) -> Result<Self> {
        gpu.filled(label, std::slice::from_ref(value), wgpu::BufferUsages::UNIFORM)
            .map(Self::Uniform)
    }

    fn describe(&self) -> (ShaderStages, BindingType, BindingResource<'_>) {
        let texture = |stage, view, sample_type, view_dimension| {
            let ty = BindingType::Texture { sample_type, view_dimension, multisampled: false };
            (stage, ty, BindingResource::TextureView(view))
        };
        let float = |filterable| TextureSampleType::Float { filterable };
        let flat = TextureViewDimension::D2;
        match self {
            Self::Uniform(buffer) => {
                let ty = wgpu::BufferBindingType::Uniform;
                let ty =
                    BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
                (ShaderStages::VERTEX_FRAGMENT, ty, buffer.as_entire_binding())
            }
            Self::Texture(view, dimension) => {
                texture(ShaderStages::FRAGMENT, view, float(true), *dimension)
            }
            Self::Table(view) => texture(ShaderStages::VERTEX, view, float(false), flat),
            Self::ShadowMap(view) => {
                texture(ShaderStages::FRAGMENT, view, TextureSampleType::Depth, flat)
            }
            Self::Sampler(sampler, kind) => (
                ShaderStages::FRAGMENT,
                BindingType::Sampler(*kind),
                BindingResource::Sampler(sampler),
            ),
        }
    }
}
