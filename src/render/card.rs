//! An impostor on the GPU.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec4, vec3};
use wgpu::BindingResource::{Sampler, TextureView};
use wgpu::TextureFormat::{Rgba8Unorm, Rgba8UnormSrgb};

use super::atlas::Atlas;
use super::gpu::Gpu;
use super::pipelines::{Pipelines, bind_group};
use super::textures;
use crate::asset::rig::Skinning;
use crate::error::Result;
use crate::experiment::MOST_VIEWS;
use crate::scene::Impostor;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CardUniform {
    center: Vec3,
    radius: f32,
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
    let mut card =
        CardUniform { center: impostor.center(), radius: impostor.radius(), ..Zeroable::zeroed() };
    for (slots, outline) in card.outlines.iter_mut().zip(&impostor.outlines) {
        slots
            .iter_mut()
            .zip(outline)
            .for_each(|(slot, corner)| *slot = corner.extend(0.0).extend(0.0));
    }
    let cell_from_clip = Affine3A::from_translation(vec3(0.5, 0.5, 0.0))
        * Affine3A::from_scale(vec3(0.5, -0.5, 1.0));
    for (cell, index) in card.cells.iter_mut().zip(0..impostor.view_count()) {
        *cell = (cell_from_clip * Affine3A::from_mat4(impostor.baking_view(index).clip_from_world))
            .into();
    }
    let card = gpu.filled("card", &[card], wgpu::BufferUsages::UNIFORM)?;

    let layers = |views: &[_], format| {
        textures::upload(gpu, &Vec::from_iter(views), wgpu::TextureViewDimension::D2Array, format)
    };
    let colors = layers(&atlas.colors, Rgba8UnormSrgb)?;
    let shapes =
        if impostor.is_relit() { layers(&atlas.shapes, Rgba8Unorm)? } else { colors.clone() };
    let sampler = textures::sampler(gpu, atlas.colors[0].sampling, !impostor.is_relit());
    let resources =
        [card.as_entire_binding(), TextureView(&colors), Sampler(&sampler), TextureView(&shapes)];
    Ok(bind_group(&gpu.device, "card", &pipelines.card_layout, resources))
}

/// The triangles of a card, as a fan.
pub fn indices(impostor: &Impostor) -> Vec<u32> {
    (2..impostor.outlines[0].len() as u32).flat_map(|corner| [0, corner - 1, corner]).collect()
}
