//! An impostor on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3A, Vec3, Vec4};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};
use wgpu::TextureViewDimension::D2Array;

use super::atlas::Atlas;
use super::binding::{Bindings, Resource};
use super::gpu::Gpu;
use super::material::{Opacity, Surface};
use super::part::Part;
use super::shaders::{Card, Geometry};
use super::textures;
use crate::asset::rig::Skinning;
use crate::asset::texture::{Filter, Sampling};
use crate::asset::{Mesh, Model};
use crate::error::Result;
use crate::experiment::{Layout, MOST_VIEWS};
use crate::scene::Impostor;

/// See `Card` in `card.wesl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CardUniform {
    center: Vec3,
    radius: f32,
    card_from_model: Mat3A,
    model_from_card: Mat3A,
    views: u32,
    texels_per_unit: f32,
    padding: [u32; 2],
    outlines: [[Vec4; Impostor::MOST_CORNERS]; Impostor::BANDS],
    cells: [Skinning; MOST_VIEWS as usize],
}

/// Each view is a layer of an array, so no mip can bleed into its neighbour.
pub fn upload(gpu: &Gpu, model: &Model, impostor: &Impostor, atlas: &Atlas) -> Result<Part> {
    let filter = if impostor.filter { Filter::Linear } else { Filter::Nearest };
    let mips = Some(if impostor.is_relit() { Filter::Nearest } else { filter });
    let sampling = Sampling { magnify: filter, minify: filter, mips, ..Sampling::default() };
    let mut resources = vec![
        (0, Resource::uniform(gpu, "card", &uniform(impostor))?),
        (1, textures::sampler(gpu, sampling)),
        (2, textures::upload(gpu, &atlas.colors, D2Array, Rgba8UnormSrgb)?),
    ];
    if impostor.is_relit() {
        resources.push((3, textures::upload(gpu, &atlas.shapes, D2Array, Rgba8Unorm)?));
    }

    let card = Card {
        mixes_views: impostor.blend,
        stretched: impostor.is_stretched(),
        upper_half: impostor.layout == Layout::HemiOctahedral,
        writes_depth: impostor.depth,
    };
    let geometry =
        if impostor.is_relit() { Geometry::Octahedral(card) } else { Geometry::Azimuth(card) };
    let unlit =
        !impostor.is_relit() || model.levels[0].parts.iter().all(|part| part.material.unlit);
    let surface = Surface { opacity: Opacity::Cutout, unlit, ..Surface::default() };
    let part = Part::new(gpu, geometry, surface, &Mesh::fan(impostor.outlines[0].len()))?;
    Ok(Part { geometry_data: Some(Bindings::new(gpu, "card", &resources)), ..part })
}

fn uniform(impostor: &Impostor) -> CardUniform {
    let mut card = CardUniform {
        center: impostor.center(),
        radius: impostor.radius(),
        card_from_model: impostor.card_from_model().into(),
        model_from_card: impostor.model_from_card().into(),
        views: impostor.views,
        texels_per_unit: impostor.texels_per_unit(),
        ..Zeroable::zeroed()
    };
    for (band, outline) in impostor.outlines.iter().enumerate() {
        for (index, corner) in outline.iter().enumerate() {
            card.outlines[band][index] = Vec4::new(corner.x, corner.y, 0.0, 0.0);
        }
    }
    for view in 0..impostor.view_count() {
        card.cells[view as usize] = impostor.cell_from_model(view);
    }
    card
}
