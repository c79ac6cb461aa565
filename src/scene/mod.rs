//! What there is to draw, and which of it each frame draws. No GPU.

mod animator;
mod audit;
mod camera;
mod crowd;
mod group;
mod levels;
mod list;
mod placement;
mod player;
pub mod portrait;
mod shadows;
mod sight;
mod terrain;
#[cfg(test)]
pub(crate) mod tests;

pub use camera::{CameraPath, View};
pub use group::{Culling, Group, Impostor};
pub use levels::LevelRule;
pub use list::{Batch, DrawList, Poses, Shape};
pub use placement::Instance;
pub use player::Player;
pub use shadows::{ShadowView, Shadows, TO_SUN};
pub use terrain::Terrain;

use crate::asset::{Level, Library};
use crate::error::{Error, Result};
use crate::experiment::{self, Settings};
use crowd::Crowd;

/// Of all animated bodies together. Their palettes then take 384 MB.
pub const MOST_JOINTS_IN_A_SCENE: usize = 8_000_000;

#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    /// The length of the timeline.
    pub frames: u32,
    pub camera: CameraPath,
    /// Without a sky, the background is transparent.
    pub sky: bool,
    pub shadows: Option<Shadows>,
    pub terrain: Option<Terrain>,
    pub groups: Vec<Group>,
}

impl Scene {
    /// Builds the scene of resolved settings.
    pub fn new(settings: &Settings, library: &mut Library) -> Result<Self> {
        let Settings { seed, render, .. } = settings;
        let mut scene = Self {
            size: render.size,
            frames: settings.timeline_frames(),
            camera: CameraPath::new(&settings.camera),
            sky: true,
            shadows: None,
            terrain: settings.terrain.get().map(|spec| Terrain::new(spec, library)).transpose()?,
            groups: Vec::new(),
        };
        for (name, spec) in settings.groups() {
            let terrain = scene.terrain.as_ref();
            let rows = spec.placements.as_ref().map(|path| library.placements(path)).transpose()?;
            let instances = placement::place(*seed, name, spec, rows.as_deref(), terrain);
            let mut group = Group::new(name, spec, instances, render.size[1], library)?;
            if spec.animation.get().is_some() {
                let joints = scene.palette_entries()
                    + group.instances.len() * group.model.levels[0].bones.len();
                if joints > MOST_JOINTS_IN_A_SCENE {
                    let message = format!(
                        "with `groups.{name}`, the scene animates {joints} joints, over the limit of {MOST_JOINTS_IN_A_SCENE}"
                    );
                    return Err(Error::input(message).with_help("lower its count"));
                }
                group.crowd =
                    Some(Crowd::new(*seed, &group, spec, terrain, scene.view(0).eye).into());
            }
            scene.groups.push(group);
        }
        if render.shadows {
            let terrain = scene.terrain.as_ref();
            let spheres =
                scene.groups.iter().flat_map(|group| group.spheres(scene.frames, terrain));
            let ground = terrain.map_or(f32::MAX, |terrain| terrain.extent[0].y);
            scene.shadows = Some(Shadows::new(render, spheres, ground));
        }
        Ok(scene)
    }

    /// The most instances that a frame's list can hold. What is blended or casts is listed again.
    pub fn longest_list(&self) -> usize {
        let listed = |group: &Group| {
            1 + usize::from(group.model.levels.iter().any(Level::is_blended))
                + usize::from(self.shadows.is_some())
        };
        self.groups.iter().map(|group| group.instances.len() * listed(group)).sum()
    }

    /// The most that a frame's palettes can hold.
    pub fn palette_entries(&self) -> usize {
        let crowds = self.groups.iter().flat_map(|group| &group.crowd);
        crowds.map(|crowd| crowd.bodies.len() * crowd.entries()).sum()
    }

    pub fn is_animated(&self) -> bool {
        self.groups.iter().any(|group| group.crowd.is_some())
    }

    pub fn view(&self, frame: u32) -> View {
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        self.camera.view(f64::from(frame) / experiment::FRAME_RATE, aspect)
    }

    pub fn instance_count(&self) -> usize {
        self.groups.iter().map(|group| group.instances.len()).sum()
    }
}
