//! What the scenes on one device share, so that memory does not grow with the number of variants.

use std::sync::Arc;

use super::gpu::Gpu;
use super::mesh;
use super::part::Part;
use super::pipelines::Pipelines;
use super::textures::{self, Framebuffer};
use crate::asset::Model;
use crate::error::Result;

pub struct Context {
    pub gpu: Gpu,
    pub pipelines: Pipelines,
    framebuffers: Vec<(([u32; 2], u32), Framebuffer)>,
    shadow_maps: Vec<(u32, wgpu::TextureView)>,
    models: Vec<(Arc<Model>, Vec<Vec<Part>>)>,
}

impl Context {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            gpu,
            pipelines: Pipelines::default(),
            framebuffers: Vec::new(),
            shadow_maps: Vec::new(),
            models: Vec::new(),
        }
    }

    pub fn framebuffer(&mut self, size: [u32; 2], samples: u32) -> Result<Framebuffer> {
        let make = || Framebuffer::new(&self.gpu, size, samples);
        cached(&mut self.framebuffers, (size, samples), PartialEq::eq, make)
    }

    pub fn shadow_map(&mut self, side: u32) -> Result<wgpu::TextureView> {
        cached(&mut self.shadow_maps, side, PartialEq::eq, || textures::shadow_map(&self.gpu, side))
    }

    /// The parts of each level.
    pub fn model(&mut self, model: &Arc<Model>) -> Result<Vec<Vec<Part>>> {
        cached(&mut self.models, model.clone(), Arc::ptr_eq, || mesh::upload(&self.gpu, model))
    }
}

fn cached<K, V: Clone>(
    cache: &mut Vec<(K, V)>,
    key: K,
    is_same: fn(&K, &K) -> bool,
    make: impl FnOnce() -> Result<V>,
) -> Result<V> {
    match cache.iter().find(|(known, _)| is_same(known, &key)) {
        Some((_, value)) => Ok(value.clone()),
        None => Ok(cache.push_mut((key, make()?)).1.clone()),
    }
}
