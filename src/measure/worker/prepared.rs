//! A variant on the GPU.

use image::RgbaImage;

use crate::asset::Library;
use crate::error::Result;
use crate::experiment::Variant;
use crate::measure::protocol::{CaptureRequest, Census};
use crate::render::{Atlas, Renderer, Stage};
use crate::scene::{Impostor, Player, Scene};

pub struct PreparedVariant {
    pub variant: Variant,
    pub scene: Scene,
    pub atlases: Vec<Option<Atlas>>,
    pub stage: Stage,
    pub player: Player,
}

impl PreparedVariant {
    pub fn new(renderer: &mut Renderer, variant: Variant, library: &mut Library) -> Result<Self> {
        let scene = Scene::new(&variant.settings, library)?;
        let atlases = scene.groups.iter().map(|group| {
            let Some(Impostor { layout, views, cell, bounds, .. }) = &group.impostor else {
                return Ok(None);
            };
            // A patch is made of the group's own instances.
            let patch = group.is_stand_in.then_some(&variant.settings);
            let model = &variant.settings.group(&group.name).model;
            let key = format!(
                "atlas {:?} {model:?} {layout:?} {views} {cell} {bounds:?} {patch:?}",
                renderer.adapter()
            );
            library.cache.get_or_make(&key, || renderer.bake(group))
        });
        let atlases = atlases.collect::<Result<Vec<_>>>()?;
        let stage = renderer.stage(&scene, &atlases)?;
        Ok(Self { variant, player: Player::new(&scene), scene, atlases, stage })
    }

    pub fn capture(&mut self, renderer: &Renderer, request: CaptureRequest) -> Result<RgbaImage> {
        let mut planted = request.swap_at.map(|frame| {
            let scene = self.scene.with_swap_at(frame);
            (Player::new(&scene), scene)
        });
        let (player, scene) = planted
            .as_mut()
            .map_or((&mut self.player, &self.scene), |(player, scene)| (player, &*scene));
        let frame = request.frame % scene.frames;
        if !request.instances {
            return renderer.capture(&mut self.stage, &scene.background(frame));
        }
        player.seek(scene, frame);
        renderer.capture(
            &mut self.stage,
            if request.lags { player.advance_lagging(scene) } else { player.advance(scene) },
        )
    }

    pub fn census(&mut self) -> Census {
        let frames = (0..self.scene.frames).map(|frame| {
            let list = self.player.list_at(&self.scene, frame);
            (self.stage.counts(list), list.activity)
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
