//! A variant on the GPU.

use image::RgbaImage;

use crate::asset::Library;
use crate::error::Result;
use crate::experiment::Variant;
use crate::measure::protocol::{CaptureRequest, Census};
use crate::render::{Atlas, GpuScene, Renderer};
use crate::scene::{Impostor, Player, Scene, faults};

pub struct PreparedVariant {
    pub variant: Variant,
    pub scene: Scene,
    pub atlases: Vec<Option<Atlas>>,
    pub gpu_scene: GpuScene,
    pub player: Player,
}

impl PreparedVariant {
    pub fn new(renderer: &mut Renderer, variant: Variant, library: &mut Library) -> Result<Self> {
        let scene = Scene::new(variant.scene(), library)?;
        let atlases = scene.groups.iter().map(|group| {
            let Some(Impostor { layout, views, cell, bounds, .. }) = &group.impostor else {
                return Ok(None);
            };
            // A patch is made of the group's own instances.
            let patch = group.is_patch_cards().then_some(variant.scene());
            let model = &group.spec.model;
            let key = format!(
                "atlas {:?} {model:?} {layout:?} {views} {cell} {bounds:?} {patch:?}",
                renderer.adapter()
            );
            library.cache.get_or_make(&key, || renderer.bake(group))
        });
        let atlases = atlases.collect::<Result<Vec<_>>>()?;
        let gpu_scene = renderer.upload(&scene, &atlases)?;
        Ok(Self { variant, player: Player::new(&scene), scene, atlases, gpu_scene })
    }

    pub fn capture(&mut self, renderer: &Renderer, request: CaptureRequest) -> Result<RgbaImage> {
        let frame = request.frame % self.scene.frames;
        if !request.instances {
            return renderer.capture(&mut self.gpu_scene, &self.scene.background(frame));
        }
        let mut capture = |scene: &Scene, player: &mut Player| {
            player.seek(scene, frame);
            let list =
                if request.lags { player.advance_lagging(scene) } else { player.advance(scene) };
            renderer.capture(&mut self.gpu_scene, list)
        };
        let Some(swap_at) = request.swap_at else { return capture(&self.scene, &mut self.player) };
        let has_swapped = if request.lags { frame > swap_at } else { frame >= swap_at };
        let faulty = faults::with_swap(&self.scene, swap_at, has_swapped);
        capture(&faulty, &mut Player::new(&faulty))
    }

    pub fn census(&mut self) -> Census {
        let frames = (0..self.scene.frames).map(|frame| {
            let list = self.player.list_at(&self.scene, frame);
            (self.gpu_scene.counts(list), list.activity)
        });
        let (timeline, activity) = frames.unzip();
        Census {
            timeline,
            activity,
            instances: self.scene.instance_count() as u64,
            atlas_bytes: self.atlases.iter().flatten().map(Atlas::bytes).sum(),
        }
    }
}
