//! An impostor on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3A, Vec3, Vec4};
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use super::atlas::Atlas;
use super::gpu::Gpu;
use super::pipelines::{Pipelines, bind_group};
use super::textures;
use crate::asset::rig::Skinning;
use crate::asset::texture::{Filter, Sampling};
use crate::error::Result;
use crate::experiment::MOST_VIEWS;
use crate::scene::Impostor;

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
pub fn bind(
    gpu: &Gpu,
    pipelines: &Pipelines,
    impostor: &Impostor,
    atlas: &Atlas,
) -> Result<wgpu::BindGroup> {
    let mut card = CardUniform {
        center: impostor.center(),
        radius: impostor.radius(),
        card_from_model: impostor.card_from_model().into(),
        model_from_card: impostor.model_from_card().into(),
        views: impostor.views,
        texels_per_unit: impostor.texels_per_unit(),
        ..Zeroable::zeroed()
    };
    for (slots, outline) in card.outlines.iter_mut().zip(&impostor.outlines) {
        slots
            .iter_mut()
            .zip(outline)
            .for_each(|(slot, corner)| *slot = corner.extend(0.0).extend(0.0));
    }
    card.cells
        .iter_mut()
        .zip(0..impostor.view_count())
        .for_each(|(cell, index)| *cell = impostor.cell_from_model(index));
    let card = gpu.filled("card", &[card], wgpu::BufferUsages::UNIFORM)?;

    let layers = |views: &[_], format| {
        textures::upload(gpu, &Vec::from_iter(views), wgpu::TextureViewDimension::D2Array, format)
    };
    let colors = layers(&atlas.colors, Rgba8UnormSrgb)?;
    let shapes =
        if impostor.is_relit() { layers(&atlas.shapes, Rgba8Unorm)? } else { colors.clone() };
    let filter = if impostor.filter { Filter::Linear } else { Filter::Nearest };
    let mips = Some(if impostor.is_relit() { Filter::Nearest } else { filter });
    let sampling = Sampling { magnify: filter, minify: filter, mips, ..Sampling::default() };
    let sampler = textures::sampler(gpu, sampling);
    let resources =
        [card.as_entire_binding(), TextureView(&colors), Sampler(&sampler), TextureView(&shapes)];
    Ok(bind_group(&gpu.device, "card", &pipelines.card_layout, resources))
}
