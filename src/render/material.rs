//! What a material asks of a shader, and the maps that it binds.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use wgpu::{TextureFormat, TextureViewDimension};

use super::binding::{Bindings, Resource};
use super::gpu::Gpu;
use super::textures;
use crate::asset::{Alpha, Material, Model};
use crate::error::Result;

/// The alpha that every cut-out is tested against, and that a blended material casts a shadow from.
pub const CUTOFF: f32 = 0.5;

pub struct Map {
    /// Of its module under `material`, and of the feature that says a material has it.
    pub name: &'static str,
    pub source: &'static str,
    /// Of its texture. Its sampler has the next.
    binding: u32,
    format: TextureFormat,
    texture: fn(&Material) -> Option<usize>,
}

pub const MAPS: &[Map] = &[Map {
    name: "base_color",
    source: include_str!("shaders/material/base_color.wesl"),
    binding: 0,
    format: TextureFormat::Rgba8UnormSrgb,
    texture: |material| material.texture,
}];

/// A material without its values, so that all which differ only in those share a shader.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Surface {
    /// Whether it has each of [`MAPS`].
    pub maps: [bool; MAPS.len()],
    pub opacity: Opacity,
    pub double_sided: bool,
    pub unlit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Opacity {
    #[default]
    Opaque,
    Cutout,
    Blended,
}

impl Surface {
    pub fn of(material: &Material) -> Self {
        Self {
            maps: std::array::from_fn(|index| (MAPS[index].texture)(material).is_some()),
            opacity: match material.alpha {
                Alpha::Opaque | Alpha::Mask(..=0.0) => Opacity::Opaque,
                Alpha::Mask(_) => Opacity::Cutout,
                Alpha::Blend => Opacity::Blended,
            },
            double_sided: material.double_sided,
            unlit: material.unlit,
        }
    }
}

/// What alpha must be multiplied by for [`CUTOFF`] to cut where the material's own cutoff does.
pub fn alpha_scale(material: &Material) -> f32 {
    match material.alpha {
        Alpha::Mask(cutoff) if cutoff > 0.0 => CUTOFF / cutoff.max(1e-6),
        _ => 1.0,
    }
}

/// The textures of one model that are on the GPU, each with its sampler.
#[derive(Default)]
pub struct MapCache(HashMap<(usize, TextureFormat), (Resource, Resource)>);

impl MapCache {
    /// `None` if the material has no map.
    pub fn bind(
        &mut self,
        gpu: &Gpu,
        model: &Model,
        material: &Material,
    ) -> Result<Option<Bindings>> {
        let mut resources = Vec::new();
        for map in MAPS {
            let Some(index) = (map.texture)(material) else { continue };
            let (view, sampler) = match self.0.entry((index, map.format)) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let layers = std::slice::from_ref(&*model.textures[index]);
                    let view = textures::upload(gpu, layers, TextureViewDimension::D2, map.format)?;
                    new.insert((view, textures::sampler(gpu, layers[0].sampling)))
                }
            };
            resources.extend([(map.binding, view.clone()), (map.binding + 1, sampler.clone())]);
        }
        Ok((!resources.is_empty()).then(|| Bindings::new(gpu, "maps", &resources)))
    }
}
