//! Models and the ground on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use wgpu::{VertexAttribute, vertex_attr_array};

use super::binding::{Bindings, Resource};
use super::gpu::Gpu;
use super::material::{self, MapCache, Surface};
use super::part::Part;
use super::shaders::{DELTA_WIDTH, Geometry, Skin};
use super::textures;
use crate::asset::rig::{Delta, Influence};
use crate::asset::{self, Model, Vertex};
use crate::error::Result;
use crate::experiment::MOST_GROUND_COLORS;
use crate::scene::GroundColor;

const VERTEX: &[VertexAttribute] =
    &vertex_attr_array![4 => Float32x3, 5 => Float32x3, 6 => Float32x4, 7 => Float32x2];
const INFLUENCE: &[VertexAttribute] =
    &vertex_attr_array![8 => Uint16x4, 9 => Float32x4, 10 => Uint32x2];
const DENSITIES: &[VertexAttribute] = &vertex_attr_array![8 => Float32x4];

/// See `GroundColors` in `ground_color.wesl`.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct GroundColorsUniform {
    pub colors: [Vec4; MOST_GROUND_COLORS],
    pub side_areas: Vec4,
    pub top_areas: Vec4,
    pub is_horizontal: Vec4,
}

/// The parts of each level.
pub fn upload(gpu: &Gpu, model: &Model) -> Result<Vec<Vec<Part>>> {
    let may_mirror = model.rig.as_ref().is_some_and(|rig| rig.may_mirror());
    let deltas = match &model.rig {
        Some(rig) if !rig.deltas.is_empty() => Some(upload_deltas(gpu, &rig.deltas)?),
        _ => None,
    };
    let mut maps = MapCache::default();
    let mut upload_part = |asset::Part { mesh, material, influences }: &asset::Part| {
        let skin = skin(influences, may_mirror);
        let geometry = skin.map_or(Geometry::Static, Geometry::Skinned);
        let mut part = Part::new(gpu, geometry, Surface::of(material), &mesh.indices)?;
        part.maps = maps.bind(gpu, model, material)?;

        let scale = material::alpha_scale(material);
        let scaled =
            mesh.vertices.iter().map(|vertex| Vertex { alpha: vertex.alpha * scale, ..*vertex });
        part.add_vertices(gpu, &Vec::from_iter(scaled), VERTEX)?;
        if let Some(skin) = skin {
            part.add_vertices(gpu, influences, INFLUENCE)?;
            part.geometry_data = deltas.clone().filter(|_| skin.morphs);
        }
        Ok(part)
    };
    model.levels.iter().map(|level| level.parts.iter().map(&mut upload_part).collect()).collect()
}

fn skin(influences: &[Influence], may_mirror: bool) -> Option<Skin> {
    Some(Skin {
        bones_per_vertex: influences
            .iter()
            .map(|influence| influence.bone_weights().count())
            .max()?,
        morphs: influences.iter().any(|influence| influence.deltas[0] < influence.deltas[1]),
        may_mirror,
    })
}

fn upload_deltas(gpu: &Gpu, deltas: &[Delta]) -> Result<Bindings> {
    let (texture, rows) = textures::table::<Delta>(gpu, "deltas", DELTA_WIDTH, deltas.len())?;
    let mut padded = deltas.to_vec();
    padded.resize((texture.height() * DELTA_WIDTH) as usize, Delta::default());
    gpu.queue.write_texture(
        texture.as_image_copy(),
        bytemuck::cast_slice(&padded),
        rows,
        texture.size(),
    );
    let table = Resource::Table(texture.create_view(&Default::default()));
    Ok(Bindings::new(gpu, "deltas", &[(0, table)]))
}

/// Lets a part of the ground, which has `vertices`, take `colors`.
pub fn tint(
    gpu: &Gpu,
    part: &mut Part,
    vertices: &[Vertex],
    colors: &[GroundColor],
    uniform: &GroundColorsUniform,
) -> Result<()> {
    let mut densities = vec![Vec4::ZERO; vertices.len()];
    for (densities, vertex) in densities.iter_mut().zip(vertices) {
        for (index, color) in colors.iter().enumerate() {
            densities[index] = color.density(vertex.position);
        }
    }
    let uniform = Resource::uniform(gpu, "ground colours", uniform)?;
    part.geometry_data = Some(Bindings::new(gpu, "ground colours", &[(0, uniform)]));
    part.add_vertices(gpu, &densities, DENSITIES)
}
