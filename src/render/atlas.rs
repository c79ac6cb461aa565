//! Impostor atlases: baked by the renderer that then draws them.

use image::{RgbaImage, imageops};
use wgpu::util::DeviceExt;

use super::Renderer;
use super::gpu::Gpu;
use super::pipelines::{CardUniform, Pipelines, bind_group};
use super::stage::filled;
use crate::asset::mips;
use crate::error::Result;
use crate::scene::{DrawList, Group, Impostor, Instance, Shape, portrait};

#[derive(Clone, Debug, PartialEq)]
pub struct Atlas {
    pub impostor: Impostor,
    /// Lit sRGB cut-outs.
    pub views: Vec<RgbaImage>,
}

impl Renderer {
    /// Bakes the finest level of a group's model, if the group has an impostor.
    pub fn bake(&mut self, group: &Group) -> Result<Option<Atlas>> {
        let Some(impostor) = group.impostor else { return Ok(None) };
        let mut stage = self.stage(&portrait::scene(group, impostor.cell, false), &[None])?;
        let views = (0..impostor.views).map(|index| {
            let view = portrait::baking_view(&impostor, index);
            self.capture(
                &mut stage,
                &DrawList::of(view, Instance::AT_ORIGIN, [(0, Shape::Mesh(0))]),
            )
        });
        Ok(Some(Atlas { impostor, views: views.collect::<Result<_>>()? }))
    }
}

impl Atlas {
    /// Before mips.
    pub fn bytes(&self) -> u64 {
        self.views.iter().map(|view| view.as_raw().len() as u64).sum()
    }

    /// The views side by side.
    pub fn sheet(&self) -> RgbaImage {
        let Impostor { views, cell, .. } = self.impostor;
        let mut sheet = RgbaImage::new(views * cell, cell);
        for (index, view) in (0..).zip(&self.views) {
            imageops::replace(&mut sheet, view, index * i64::from(cell), 0);
        }
        sheet
    }

    pub fn upside_down(&self) -> Self {
        Self {
            impostor: self.impostor,
            views: self.views.iter().map(imageops::flip_vertical).collect(),
        }
    }

    /// Each view is a layer of an array, so no mip can bleed into its neighbour.
    pub(super) fn bind(&self, gpu: &Gpu, pipelines: &Pipelines) -> wgpu::BindGroup {
        let Impostor { views, cell, bounds, .. } = self.impostor;
        let mips = self.views.iter().flat_map(mips::cutout_chain);
        let texels: Vec<u8> = mips.flat_map(RgbaImage::into_raw).collect();
        let array = Some(wgpu::TextureViewDimension::D2Array);
        let descriptor = wgpu::TextureDescriptor {
            label: Some("atlas"),
            size: wgpu::Extent3d { width: cell, height: cell, depth_or_array_layers: views },
            mip_level_count: cell.ilog2() + 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8UnormSrgb,
            usage: wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: array,
        };
        let order = wgpu::util::TextureDataOrder::LayerMajor;
        let texture = gpu.device.create_texture_with_data(&gpu.queue, &descriptor, order, &texels);
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            label: Some("atlas"),
            dimension: array,
            ..Default::default()
        });
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            label: Some("trilinear"),
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        let card = CardUniform {
            radius: bounds.radius,
            bottom: bounds.bottom,
            top: bounds.top,
            views: views as f32,
        };
        let card = filled(gpu, "card", &[card], wgpu::BufferUsages::UNIFORM);
        let resources = [
            card.as_entire_binding(),
            wgpu::BindingResource::TextureView(&view),
            wgpu::BindingResource::Sampler(&sampler),
        ];
        bind_group(&gpu.device, "card", &pipelines.card_layout, resources)
    }
}
