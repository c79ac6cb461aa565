//! What there is to draw, and which of it each frame draws. No GPU.

mod animator;
mod audit;
mod camera;
mod cells;
mod choice;
mod cover;
mod crowd;
mod group;
mod impostor;
mod levels;
mod list;
mod patches;
mod placement;
mod player;
pub mod portrait;
mod shadows;
mod sieve;
mod sight;
mod state;
mod terrain;
#[cfg(test)]
pub(crate) mod tests;

pub use camera::{CameraPath, View};
pub use cover::Cover;
pub use group::{Culling, Group, Judges};
pub use impostor::Impostor;
pub use levels::LevelRule;
pub use list::{Batch, DrawList, Poses, Shape};
pub use placement::Instance;
pub use player::Player;
pub use shadows::{ShadowView, Shadows, TO_SUN};
pub use sieve::Remnant;
pub use terrain::Terrain;

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use crate::asset::{Level, Library};
use crate::error::{Error, Result};
use crate::experiment::{self, Name, Settings};
use crowd::Crowd;
use placement::Rows;
use sight::Sight;

/// Of all animated bodies together. Their palettes then take 384 MB.
pub const MOST_JOINTS_IN_A_SCENE: usize = 8_000_000;

#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    /// The length of the timeline.
    pub frames: u32,
    /// What all its positions are measured from, in the experiment's coordinates.
    pub origin: DVec3,
    pub camera: CameraPath,
    /// Without a sky, the background is transparent.
    pub sky: bool,
    pub shading: Shading,
    pub sampling: Sampling,
    pub shadows: Option<Shadows>,
    pub terrain: Option<Terrain>,
    pub groups: Vec<Group>,
    pub covers: Vec<Cover>,
    /// A planted fault: every instance is at level 0 before this frame, and at its coarsest from it on.
    pub swap_at: Option<u32>,
}

/// What a mesh writes into a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    Lit,
    Color,
    Normal,
    Depth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    pub count: u32,
    pub alpha_to_coverage: bool,
}

impl Sampling {
    pub const SINGLE: Self = Self { count: 1, alpha_to_coverage: false };
}

impl Scene {
    /// Builds the scene of resolved settings.
    pub fn new(settings: &Settings, library: &mut Library) -> Result<Self> {
        let Settings { seed, render, .. } = settings;
        let camera = CameraPath::new(&settings.camera);
        let origin = drawing_origin(settings, &camera);
        let center = DVec3::from(settings.origin.expect("resolved")) - origin;
        let mut placed = BTreeMap::new();
        for (name, spec) in settings.groups() {
            if let Some(path) = &spec.placements {
                placed.insert(name, Rows::load(path, spec, origin, library)?);
            }
        }
        let terrain = settings.terrain.get().map(|spec| {
            Terrain::new(spec, origin, center, &Vec::from_iter(placed.values()), library)
        });
        let mut scene = Self {
            origin,
            sky: true,
            sampling: Sampling {
                count: render.msaa,
                alpha_to_coverage: render.msaa > 1 && render.alpha_to_coverage,
            },
            terrain: terrain.transpose()?,
            ..Self::of(
                render.size,
                settings.timeline_frames(),
                camera.measured_from(origin),
                Vec::new(),
            )
        };
        for (name, spec) in settings.groups() {
            let (terrain, mut rows) = (scene.terrain.as_ref(), placed.remove(name));
            let seated = terrain.zip(rows.as_mut()).map_or(0, |(terrain, rows)| terrain.seat(rows));
            if seated > 0 {
                library.notes.insert(format!(
                    "{name}: the terrain is finer than it is drawn, so {seated} of its rows stand on the drawn triangles in place of their own y"
                ));
            }
            let rows = rows.as_ref().map(|rows| rows.list.as_slice());
            let instances = placement::place(*seed, name, spec, rows, center, terrain);
            let mut group = Group::new(name, spec, instances, render.size[1], library)?;
            if spec.animation.get().is_some() {
                let joints = scene.palette_entries()
                    + group.instances.len() * group.layers() * group.model.levels[0].bones.len();
                if joints > MOST_JOINTS_IN_A_SCENE {
                    let message = format!(
                        "with `groups.{name}`, the scene animates {joints} joints, over the limit of {MOST_JOINTS_IN_A_SCENE}"
                    );
                    return Err(Error::input(message).with_help("lower its count"));
                }
                group.crowd = Some(Crowd::new(*seed, &group, spec, &scene).into());
            }
            match spec.impostor.get().filter(|spec| spec.patch > 0.0 && group.impostor.is_some()) {
                Some(spec) => scene.groups.extend(patches::split(group, spec)?),
                None => scene.groups.push(group),
            }
            if let Some(level) = spec.ground_color.get().and_then(|ground| ground.from_level) {
                let cover = scene.covers.push_mut(Cover::new(&scene.groups, name, level as u8));
                if scene.terrain.as_ref().is_some_and(|terrain| !cover.is_resolved_by(terrain)) {
                    library.notes.insert(format!("{name}: the ground has too few vertices under it to take its colour; give it more"));
                }
            }
        }
        scene.groups.iter_mut().for_each(cells::arrange);
        if render.shadows {
            let terrain = scene.terrain.as_ref();
            let spheres = scene
                .groups
                .iter()
                .filter(|group| !group.is_stand_in)
                .flat_map(|group| group.spheres(scene.frames, terrain));
            let ground = terrain.map_or(f32::MAX, |terrain| terrain.extent[0].y);
            scene.shadows = Some(Shadows::new(render, spheres, ground));
        }
        Ok(scene)
    }

    /// With no sky, ground or shadows.
    fn of(size: [u32; 2], frames: u32, camera: CameraPath, groups: Vec<Group>) -> Self {
        Self {
            size,
            frames,
            origin: DVec3::ZERO,
            camera,
            sky: false,
            shading: Shading::Lit,
            sampling: Sampling::SINGLE,
            shadows: None,
            terrain: None,
            groups,
            covers: Vec::new(),
            swap_at: None,
        }
    }

    /// The most instances that a frame's list can hold. What is blended or casts is listed again.
    pub fn longest_list(&self) -> usize {
        let listed = |group: &Group| {
            1 + usize::from(group.model.levels.iter().any(Level::is_blended))
                + usize::from(self.shadows.is_some())
        };
        self.groups.iter().map(|group| group.instances.len() * group.layers() * listed(group)).sum()
    }

    /// The most that a frame's palettes can hold.
    pub fn palette_entries(&self) -> usize {
        let entries = |group: &Group| group.crowd.as_ref().map_or(0, |crowd| crowd.entries());
        self.groups
            .iter()
            .map(|group| group.instances.len() * group.layers() * entries(group))
            .sum()
    }

    /// The share of the picture's height that each of a group's instances takes while it is in view,
    /// at three moments, largest first.
    pub fn heights_in_view(&self, name: &Name) -> Vec<f32> {
        let views = [0, self.frames / 2, self.frames - 1].map(|frame| self.view(frame));
        let groups = self.groups.iter().filter(|group| group.name == *name && !group.is_stand_in);
        let mut heights = Vec::new();
        for (group, view) in groups.flat_map(|group| views.iter().map(move |view| (group, view))) {
            let (sight, bounds, radius) =
                (Sight::new(view, None), group.model.bounds, group.radius());
            let middles = group.instances.iter().map(|instance| {
                (instance.position + Vec3::Y * bounds.middle() * instance.scale, instance.scale)
            });
            let seen =
                middles.filter(|(middle, scale)| sight.of_sphere(*middle, radius * scale).in_view);
            heights.extend(seen.map(|(middle, scale)| {
                bounds.height() * scale / (middle.distance(view.eye) * view.span)
            }));
        }
        heights.sort_by(|a, b| b.total_cmp(a));
        heights
    }

    /// A frame with no instances.
    pub fn background(&self, frame: u32) -> DrawList {
        let view = self.view(frame);
        DrawList {
            view,
            shadow: self.shadows.as_ref().map(|shadows| shadows.view(&view)),
            ..DrawList::default()
        }
    }

    pub fn is_animated(&self) -> bool {
        self.groups.iter().any(|group| group.crowd.is_some())
    }

    pub fn view(&self, frame: u32) -> View {
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        self.camera.view(f64::from(frame) / experiment::FRAME_RATE, aspect)
    }

    pub fn instance_count(&self) -> usize {
        self.groups
            .iter()
            .filter(|group| !group.is_stand_in)
            .map(|group| group.instances.len())
            .sum()
    }
}

/// The point that a scene's positions are measured from. They have 32 bits, which at 400,000 are
/// 0.03 apart, so it has to be near what the camera sees.
fn drawing_origin(settings: &Settings, camera: &CameraPath) -> DVec3 {
    // Up to these, positions are 0.00003 and 0.002 apart.
    const NEAR: f64 = 512.0;
    const FAR: f64 = 32_768.0;
    let origin = DVec3::from(settings.origin.expect("resolved"));
    let (eye, target, _) = camera.pose(0.0);
    if eye.distance(origin) > FAR && target.distance(origin) > FAR {
        (target / 1000.0).round() * 1000.0
    } else if origin.length() > NEAR {
        origin
    } else {
        DVec3::ZERO
    }
}
