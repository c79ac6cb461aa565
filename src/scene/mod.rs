//! What there is to draw, and which of it each frame draws. No GPU, no files.

mod camera;
mod frame;
mod levels;
mod placement;
pub mod portrait;
mod terrain;
#[cfg(test)]
pub(crate) mod tests;

pub use camera::{CameraPath, View};
pub use frame::{Batch, DrawList, Player, Shape};
pub use levels::LevelRule;
pub use placement::{Instance, random_stream};
pub use terrain::Terrain;

use crate::asset::{Bounds, Model};
use crate::experiment::{self, Name, Settings};

#[derive(Clone, Debug)]
pub struct Scene {
    pub size: [u32; 2],
    /// The length of the timeline.
    pub frames: u32,
    pub camera: CameraPath,
    /// Without a sky, the background is transparent.
    pub sky: bool,
    pub terrain: Option<Terrain>,
    pub groups: Vec<Group>,
}

/// Instances of one model.
#[derive(Clone, Debug)]
pub struct Group {
    pub name: Name,
    pub model: Model,
    pub instances: Vec<Instance>,
    pub culling: bool,
    pub levels: LevelRule,
    pub impostor: Option<Impostor>,
}

/// Upright cards that face the camera and show the nearest of `views` baked pictures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Impostor {
    pub views: u32,
    pub cell: u32,
    pub from_level: u8,
    /// What a card spans.
    pub bounds: Bounds,
}

impl Impostor {
    /// Clear texels on each side of a cell, so that no silhouette is cut off.
    const BORDER: f32 = 1.5;

    pub fn new(model: &Model, views: u32, cell: u32, from_level: u8) -> Self {
        let bounds = model.bounds.grown(cell as f32 / (cell as f32 - 2.0 * Self::BORDER));
        Self { views, cell, from_level, bounds }
    }
}

impl Scene {
    /// Builds the scene of resolved settings.
    pub fn new(settings: &Settings) -> Self {
        let terrain = settings.terrain.get().map(Terrain::new);
        let groups = settings.groups().map(|(name, spec)| {
            Group::new(name, spec, placement::on_grid(settings.seed, name, spec, terrain.as_ref()))
        });
        Self {
            size: settings.render.size,
            frames: settings.timeline_frames(),
            camera: CameraPath::new(&settings.camera),
            sky: true,
            groups: groups.collect(),
            terrain,
        }
    }

    pub fn view(&self, frame: u32) -> View {
        let aspect = self.size[0] as f32 / self.size[1] as f32;
        self.camera.view(f64::from(frame) / experiment::FRAME_RATE, aspect)
    }

    pub fn instance_count(&self) -> usize {
        self.groups.iter().map(|group| group.instances.len()).sum()
    }
}

impl Group {
    fn new(name: &Name, spec: &experiment::Group, instances: Vec<Instance>) -> Self {
        let model = Model::load(spec.model.expect("resolved"));
        let levels = LevelRule::new(spec.lod.get());
        let impostor = spec.impostor.get().map(|spec| {
            Impostor::new(&model, spec.views, spec.cell, spec.from_level.expect("resolved") as u8)
        });
        let impostor = impostor.filter(|impostor| impostor.from_level <= levels.coarsest());
        Self { name: name.clone(), model, instances, culling: spec.culling, levels, impostor }
    }

    /// What is drawn at `level`. Past the model's last level, that is its last.
    pub fn shape(&self, level: u8) -> Shape {
        match self.impostor {
            Some(impostor) if level >= impostor.from_level => Shape::Card,
            _ => Shape::Mesh(level.min(self.model.levels.len() as u8 - 1)),
        }
    }

    /// Holds whichever shape is drawn.
    fn bounds(&self) -> Bounds {
        self.impostor.map_or(self.model.bounds, |impostor| impostor.bounds)
    }
}
