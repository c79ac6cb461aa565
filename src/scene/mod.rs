//! What there is to draw, and which of it each frame draws. No GPU.

mod animator;
mod camera;
mod cells;
pub(crate) mod close_up;
mod crowd;
mod crowd_evidence;
mod fade;
pub(crate) mod faults;
mod frustums;
mod ground_color;
mod group;
mod impostor;
mod levels;
mod list;
mod patches;
mod placement;
mod player;
pub(crate) mod probes;
mod shadows;
mod state;
mod terrain;
#[cfg(test)]
pub(crate) mod tests;
mod triangle_culler;

pub(crate) use camera::View;
pub(crate) use crowd_evidence::crowd_evidence;
pub(crate) use ground_color::GroundColor;
pub(crate) use group::{Group, GroupKind};
pub(crate) use impostor::Impostor;
pub(crate) use levels::LevelRule;
pub(crate) use list::{Batch, DrawList, Poses, Shape, Viewer};
pub(crate) use placement::Instance;
pub use player::Player;
pub(crate) use shadows::TO_SUN;

use crate::asset::Library;
use crate::error::{Error, Result};
use crate::experiment::{Culling, FRAME_RATE, Name, Placements, SceneSpec};
use camera::Camera;
use crowd::Crowd;
use frustums::Frustums;
use shadows::{ShadowView, Shadows};
use terrain::Terrain;

/// Of all animated bodies together. Their palettes then take 384 MB.
const MOST_JOINTS_IN_A_SCENE: usize = 8_000_000;

#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    /// The length of the timeline.
    pub frames: u32,
    pub camera: Camera,
    /// Without a sky, the background is transparent.
    pub sky: bool,
    pub shading: Shading,
    pub sampling: Multisampling,
    pub shadows: Option<Shadows>,
    pub terrain: Option<Terrain>,
    pub groups: Vec<Group>,
    pub ground_colors: Vec<GroundColor>,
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
pub struct Multisampling {
    pub count: u32,
    pub alpha_to_coverage: bool,
}

impl Multisampling {
    pub const SINGLE: Self = Self { count: 1, alpha_to_coverage: false };
}

impl Scene {
    pub fn new(spec: &SceneSpec, library: &mut Library) -> Result<Self> {
        let SceneSpec { seed, render, .. } = spec;
        let camera = Camera::of_scene(spec);
        let (origin, center) = (camera.origin, spec.origin - camera.origin);
        let placements = spec.groups.iter().map(|group| placement::load(group, origin, library));
        let placements = placements.collect::<Result<Vec<_>>>()?;
        let terrain = spec.terrain.as_ref();
        let terrain = terrain.map(|spec| Terrain::new(spec, origin, center, &placements, library));
        let mut scene = Self {
            sky: true,
            sampling: Multisampling {
                count: render.msaa,
                alpha_to_coverage: render.msaa > 1 && render.alpha_to_coverage,
            },
            terrain: terrain.transpose()?,
            ..Self::bare(render.size, spec.frames, camera, Vec::new())
        };
        for (spec, mut placements) in spec.groups.iter().zip(placements) {
            if let (Some(terrain), Placements::File(rows)) = (&scene.terrain, &mut placements)
                && let moved @ 1.. = terrain.snap(rows)
            {
                library.notes.insert(format!(
                    "{}: the terrain is finer than it is drawn, so {moved} of its rows stand on the drawn triangles in place of their own y",
                    spec.name
                ));
            }
            let instances =
                placement::place(*seed, spec, &placements, center, scene.terrain.as_ref());
            let group = Group::new(spec, instances, render.size[1], library)?;
            scene.add(*seed, group, library)?;
        }
        scene.groups.iter_mut().for_each(cells::arrange);
        scene.shadows = render.shadows.then(|| Shadows::new(render, &scene));
        Ok(scene)
    }

    /// Makes `group` a crowd, patches or a colour of the ground, as its settings ask, and adds it.
    fn add(&mut self, seed: u64, mut group: Group, library: &mut Library) -> Result<()> {
        let (spec, first) = (group.spec.clone(), self.groups.len());
        let name = &spec.name;
        if let Some(animation) = &spec.animation {
            let joints =
                self.palette_entries() + group.most_drawn() * group.model.levels[0].bones.len();
            if joints > MOST_JOINTS_IN_A_SCENE {
                let message = format!(
                    "with `groups.{name}`, the scene animates {joints} joints, over the limit of {MOST_JOINTS_IN_A_SCENE}"
                );
                return Err(Error::input(message).with_help("lower its count"));
            }
            group.kind = GroupKind::Crowd(Crowd::new(seed, &group, animation, self)?.into());
        }
        match &spec.impostor {
            Some((cards, from_level)) if cards.patch > 0.0 && group.impostor.is_some() => {
                self.groups.extend(patches::split(group, cards, *from_level)?)
            }
            _ => self.groups.push(group),
        }
        if let Some(level) = spec.ground_color {
            let color = GroundColor::new(&self.groups, first, level);
            if self.terrain.as_ref().is_some_and(|terrain| !color.can_show_on(terrain)) {
                library.notes.insert(format!("{name}: the ground has too few vertices under it to take its colour; give it more"));
            }
            self.ground_colors.push(color);
        }
        Ok(())
    }

    /// With no sky, ground or shadows.
    fn bare(size: [u32; 2], frames: u32, camera: Camera, groups: Vec<Group>) -> Self {
        Self {
            size,
            frames,
            camera,
            sky: false,
            shading: Shading::Lit,
            sampling: Multisampling::SINGLE,
            shadows: None,
            terrain: None,
            groups,
            ground_colors: Vec::new(),
        }
    }

    fn with_groups(&self, change: impl FnMut(&mut Group)) -> Self {
        let mut scene = self.clone();
        scene.groups.iter_mut().for_each(change);
        scene
    }

    pub fn without_culling(&self) -> Self {
        self.with_groups(|group| group.culling = Culling::Off)
    }

    /// The most instances that a frame's list can hold. What is blended or casts is listed again.
    pub fn longest_list(&self) -> usize {
        let blended = self.groups.iter().filter(|group| group.is_blended());
        let casting = self.groups.iter().filter(|_| self.shadows.is_some());
        self.groups.iter().chain(blended).chain(casting).map(Group::most_drawn).sum()
    }

    /// The most that a frame's palettes can hold.
    pub fn palette_entries(&self) -> usize {
        let entries = |group: &Group| Some(group.most_drawn() * group.crowd()?.entries());
        self.groups.iter().filter_map(entries).sum()
    }

    /// The share of the picture's height that each of a group's instances takes while it is in view,
    /// at three moments, largest first.
    pub fn heights_in_view(&self, name: &Name) -> Vec<f32> {
        let mut heights = Vec::new();
        for view in [0, self.frames / 2, self.frames - 1].map(|frame| self.view(frame)) {
            let frustums = Frustums::new(&view, None);
            for group in self.placed_groups().filter(|group| group.name == *name) {
                let bounds = group.model.bounds;
                heights.extend(group.instances.iter().filter_map(|instance| {
                    let (middle, scale) = (instance.middle(bounds), instance.scale);
                    let height = bounds.height() * scale / (middle.distance(view.eye) * view.span);
                    frustums.of_sphere(middle, group.radius * scale).in_view.then_some(height)
                }));
            }
        }
        heights.sort_by(|a, b| b.total_cmp(a));
        heights
    }

    /// A frame with no instances.
    pub fn background(&self, frame: u32) -> DrawList {
        let view = self.view(frame);
        let shadow = self.shadows.as_ref().map(|shadows| shadows.view(&view));
        DrawList { view, shadow, ..DrawList::default() }
    }

    pub fn is_animated(&self) -> bool {
        self.groups.iter().any(|group| group.crowd().is_some())
    }

    pub fn view(&self, frame: u32) -> View {
        self.camera.view(f64::from(frame) / FRAME_RATE, self.aspect())
    }

    fn aspect(&self) -> f32 {
        self.size[0] as f32 / self.size[1] as f32
    }

    pub fn instance_count(&self) -> usize {
        self.placed_groups().map(|group| group.instances.len()).sum()
    }

    /// All but the cards of patches, which only stand in for instances.
    fn placed_groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| !group.is_patch_cards())
    }
}
