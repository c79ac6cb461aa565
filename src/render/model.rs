//! A model on the GPU.

use image::{Rgba, RgbaImage};

use super::gpu::Gpu;
use super::pipelines::{Pipelines, bind_group};
use super::textures;
use crate::asset::texture::{Sampling, Texture};
use crate::asset::{Alpha, Material, Model, Part};
use crate::error::Result;

pub struct StagedModel {
    pub levels: Vec<Vec<StagedPart>>,
}

pub struct StagedPart {
    pub vertices: wgpu::Buffer,
    pub indices: wgpu::Buffer,
    pub index_count: u32,
    pub pipeline: wgpu::RenderPipeline,
    /// The plainest material needs none.
    pub texture: Option<wgpu::BindGroup>,
    pub is_blended: bool,
}

impl StagedModel {
    pub fn new(gpu: &Gpu, pipelines: &mut Pipelines, model: &Model) -> Result<Self> {
        let white = Texture::new(
            RgbaImage::from_pixel(1, 1, Rgba([u8::MAX; 4])),
            Alpha::Opaque,
            Sampling::default(),
        );
        let bindings = model.textures.iter().map(AsRef::as_ref).chain([&white]).map(|texture| {
            let (view, sampler) =
                textures::upload(gpu, &[texture], wgpu::TextureViewDimension::D2)?;
            let resources = [
                wgpu::BindingResource::TextureView(&view),
                wgpu::BindingResource::Sampler(&sampler),
            ];
            Ok(bind_group(&gpu.device, "material", &pipelines.material_layout, resources))
        });
        let bindings = bindings.collect::<Result<Vec<_>>>()?;

        let mut part = |Part { mesh, material }: &Part| {
            Ok(StagedPart {
                vertices: gpu.filled("vertices", &mesh.vertices, wgpu::BufferUsages::VERTEX)?,
                indices: gpu.filled("indices", &mesh.indices, wgpu::BufferUsages::INDEX)?,
                index_count: mesh.indices.len() as u32,
                pipeline: pipelines.for_material(&gpu.device, material),
                texture: (*material != Material::default())
                    .then(|| bindings[material.texture.unwrap_or(model.textures.len())].clone()),
                is_blended: material.alpha == Alpha::Blend,
            })
        };
        let levels = model.levels.iter().map(|level| level.parts.iter().map(&mut part).collect());
        Ok(Self { levels: levels.collect::<Result<_>>()? })
    }
}
