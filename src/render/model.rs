//! A model on the GPU.

use super::gpu::Gpu;
use super::pipelines::{Pipelines, bind_group};
use super::shaders::Surface;
use super::{textures, upload};
use crate::asset::{Material, Model, Part};
use crate::error::Result;

pub struct StagedModel {
    pub levels: Vec<Vec<StagedPart>>,
}

#[derive(Clone)]
pub struct StagedPart {
    /// Its vertices, and their influences if it has any.
    pub vertices: Vec<wgpu::Buffer>,
    pub indices: wgpu::Buffer,
    pub index_count: u32,
    pub surface: Surface,
    /// Its texture, and its morph targets.
    pub bindings: [Option<wgpu::BindGroup>; 2],
}

impl StagedModel {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines, model: &Model) -> Result<Self> {
        use wgpu::BindingResource::{Sampler, TextureView};
        let textures = model.textures.iter().map(|texture| {
            let view = textures::upload(
                gpu,
                &[texture],
                wgpu::TextureViewDimension::D2,
                wgpu::TextureFormat::Rgba8UnormSrgb,
            )?;
            let sampler = textures::sampler(gpu, texture.sampling, textures::Filter::Trilinear);
            Ok(bind_group(
                &gpu.device,
                "material",
                &pipelines.material_layout,
                [TextureView(&view), Sampler(&sampler)],
            ))
        });
        let textures = textures.collect::<Result<Vec<_>>>()?;
        let deltas = model.rig.as_ref().filter(|rig| !rig.deltas.is_empty()).map(|rig| {
            let view = upload::deltas(gpu, &rig.deltas)?;
            Ok(bind_group(&gpu.device, "deltas", &pipelines.deltas_layout, [TextureView(&view)]))
        });
        let deltas = deltas.transpose()?;

        let part = |Part { mesh, material, influences }: &Part| {
            let surface = Surface {
                material: Material { texture: material.texture.map(|_| 0), ..*material },
                pulls: influences
                    .iter()
                    .map(|influence| influence.pulls().count())
                    .max()
                    .unwrap_or(0),
                morphs: influences
                    .iter()
                    .any(|influence| influence.deltas[0] < influence.deltas[1]),
            };
            let mut vertices =
                vec![gpu.filled("vertices", &mesh.vertices, wgpu::BufferUsages::VERTEX)?];
            if surface.pulls > 0 {
                vertices.push(gpu.filled("influences", influences, wgpu::BufferUsages::VERTEX)?);
            }
            Ok(StagedPart {
                vertices,
                indices: gpu.filled("indices", &mesh.indices, wgpu::BufferUsages::INDEX)?,
                index_count: mesh.indices.len() as u32,
                bindings: [
                    material.texture.map(|texture| textures[texture].clone()),
                    deltas.clone().filter(|_| surface.morphs),
                ],
                surface,
            })
        };
        let levels = model.levels.iter().map(|level| level.parts.iter().map(part).collect());
        Ok(Self { levels: levels.collect::<Result<_>>()? })
    }
}
