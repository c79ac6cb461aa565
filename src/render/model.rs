//! A model on the GPU.

use super::gpu::Gpu;
use super::pipelines::{Pipelines, bind_group};
use super::shaders::{CUTOFF, Surface};
use super::{textures, upload};
use crate::asset::{Alpha, Material, Model, Part, Vertex};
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
            let sampler = textures::sampler(gpu, texture.sampling);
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

        let mirrors = model.rig.as_ref().is_some_and(|rig| rig.may_mirror());

        let part = |Part { mesh, material, influences }: &Part| {
            // Scaling alpha in place of the cutoff lets all masks share one shader.
            let (alpha, gain) = match material.alpha {
                Alpha::Mask(..=0.0) => (Alpha::Opaque, 1.0),
                Alpha::Mask(cutoff) => (Alpha::Mask(CUTOFF), CUTOFF / cutoff.max(1e-6)),
                other => (other, 1.0),
            };
            let mut scaled = std::borrow::Cow::<[Vertex]>::from(&mesh.vertices);
            if gain != 1.0 {
                scaled.to_mut().iter_mut().for_each(|vertex| vertex.alpha *= gain);
            }
            let surface = Surface {
                material: Material { texture: material.texture.map(|_| 0), alpha, ..*material },
                mirrors,
                pulls: influences
                    .iter()
                    .map(|influence| influence.pulls().count())
                    .max()
                    .unwrap_or(0),
                morphs: influences
                    .iter()
                    .any(|influence| influence.deltas[0] < influence.deltas[1]),
            };
            let mut vertices = vec![gpu.filled("vertices", &scaled, wgpu::BufferUsages::VERTEX)?];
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
