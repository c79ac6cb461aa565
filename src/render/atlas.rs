//! Impostor atlases: baked by the renderer that then draws them.

use image::{RgbaImage, imageops};

use super::gpu::Gpu;
use super::pipelines::{CardUniform, Pipelines, bind_group};
use super::{Renderer, textures};
use crate::asset::Alpha;
use crate::asset::texture::{Sampling, Texture};
use crate::error::Result;
use crate::scene::{DrawList, Group, Impostor, Instance, Shape, portrait};

/// The test that cards are drawn with.
const CUTOUT: Alpha = Alpha::Mask(0.5);

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Atlas {
    pub impostor: Impostor,
    /// Lit cut-outs.
    views: Vec<Texture>,
}

impl Renderer {
    /// Bakes the finest level of a group's model, if the group has an impostor.
    pub fn bake(&mut self, group: &Group) -> Result<Option<Atlas>> {
        let Some(impostor) = group.impostor else { return Ok(None) };
        let mut stage = self.stage(&portrait::scene(group, impostor.cell, false), &[None])?;
        let views = (0..impostor.views).map(|index| {
            let view = portrait::baking_view(&impostor, index);
            let picture = self.capture(
                &mut stage,
                &DrawList::of(view, Instance::AT_ORIGIN, [(0, Shape::Mesh(0))]),
            )?;
            Ok(Texture::new(unblended(picture), CUTOUT, Sampling::default()))
        });
        Ok(Some(Atlas { impostor, views: views.collect::<Result<_>>()? }))
    }
}

/// Blending onto a clear background darkens a colour by its alpha. This gives it back.
fn unblended(mut picture: RgbaImage) -> RgbaImage {
    for texel in picture.pixels_mut().filter(|texel| (1..u8::MAX).contains(&texel[3])) {
        let gain = (255.0 / f32::from(texel[3])).powf(1.0 / 2.2);
        texel.0[..3]
            .iter_mut()
            .for_each(|channel| *channel = (f32::from(*channel) * gain).round() as u8);
    }
    picture
}

impl Atlas {
    /// Before mips.
    pub fn bytes(&self) -> u64 {
        self.views.iter().map(|view| view.mips[0].len() as u64).sum()
    }

    /// The views side by side.
    pub fn sheet(&self) -> RgbaImage {
        let Impostor { views, cell, .. } = self.impostor;
        let mut sheet = RgbaImage::new(views * cell, cell);
        for (index, view) in (0..).zip(&self.views) {
            imageops::replace(&mut sheet, &view.picture(), index * i64::from(cell), 0);
        }
        sheet
    }

    pub fn upside_down(&self) -> Self {
        let views = self.views.iter().map(|view| {
            Texture::new(imageops::flip_vertical(&view.picture()), CUTOUT, view.sampling)
        });
        Self { impostor: self.impostor, views: views.collect() }
    }

    /// Each view is a layer of an array, so no mip can bleed into its neighbour.
    pub(super) fn bind(&self, gpu: &Gpu, pipelines: &Pipelines) -> Result<wgpu::BindGroup> {
        let Impostor { views, bounds, .. } = self.impostor;
        let (view, sampler) = textures::upload(
            gpu,
            &Vec::from_iter(&self.views),
            wgpu::TextureViewDimension::D2Array,
        )?;
        let card = CardUniform {
            radius: bounds.radius,
            bottom: bounds.bottom,
            top: bounds.top,
            views: views as f32,
        };
        let card = gpu.filled("card", &[card], wgpu::BufferUsages::UNIFORM)?;
        let resources = [
            card.as_entire_binding(),
            wgpu::BindingResource::TextureView(&view),
            wgpu::BindingResource::Sampler(&sampler),
        ];
        Ok(bind_group(&gpu.device, "card", &pipelines.card_layout, resources))
    }
}
