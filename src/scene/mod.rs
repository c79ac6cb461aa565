//! What there is to draw, and which of it each frame draws. No GPU.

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
pub use placement::Instance;
pub use terrain::Terrain;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::asset::{Bounds, Level, Library, Model};
use crate::error::Result;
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
    pub model: Arc<Model>,
    pub instances: Vec<Instance>,
    pub culling: bool,
    pub levels: LevelRule,
    pub impostor: Option<Impostor>,
}

/// Upright cards that face the camera and show the nearest of `views` baked pictures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
    pub fn new(settings: &Settings, library: &mut Library) -> Result<Self> {
        let terrain = settings.terrain.get().map(|spec| Terrain::new(spec, library)).transpose()?;
        let groups = settings.groups().map(|(name, spec)| {
            let rows = spec.placements.as_ref().map(|path| library.placements(path)).transpose()?;
            let instances =
                placement::place(settings.seed, name, spec, rows.as_deref(), terrain.as_ref());
            Group::new(name, spec, instances, settings.render.size[1], library)
        });
        Ok(Self {
            size: settings.render.size,
            frames: settings.timeline_frames(),
            camera: CameraPath::new(&settings.camera),
            sky: true,
            groups: groups.collect::<Result<_>>()?,
            terrain,
        })
    }

    /// The most instances that a frame's list can hold. What is blended is listed twice.
    pub fn longest_list(&self) -> usize {
        let blended =
            self.groups.iter().filter(|group| group.model.levels.iter().any(Level::is_blended));
        self.instance_count() + blended.map(|group| group.instances.len()).sum::<usize>()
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
    fn new(
        name: &Name,
        spec: &experiment::Group,
        instances: Vec<Instance>,
        picture_height: u32,
        library: &mut Library,
    ) -> Result<Self> {
        let (source, lod) = (spec.model.as_ref().expect("resolved"), spec.lod.get());
        let ratios = lod.map_or(&[][..], |lod| &lod.ratios);
        let model = library.described_model(source, ratios)?;
        let mut impostor = spec.impostor.get().map(|spec| {
            Impostor::new(&model, spec.views, spec.cell, spec.from_level.expect("resolved") as u8)
        });

        // Each coarser level's error, in pixels, when the model just fills the picture's height.
        let mut errors = Vec::new();
        if lod.is_some_and(|lod| lod.pixel_error.is_some()) {
            errors.extend(
                library
                    .level_errors(source, ratios)?
                    .iter()
                    .map(|error| error / model.bounds.height()),
            );
            if let Some(impostor) = &mut impostor {
                // Cards follow the last mesh, and a texel counts as their error.
                impostor.from_level = impostor.from_level.min(model.levels.len() as u8);
                errors.truncate(usize::from(impostor.from_level).saturating_sub(1));
                errors.push((impostor.cell as f32).recip());
            }
            errors.iter_mut().for_each(|error| *error *= picture_height as f32);
        }
        let levels = LevelRule::new(lod, &errors);
        let impostor = impostor.filter(|impostor| impostor.from_level <= levels.coarsest());
        if model.levels.len() == 1 && impostor.is_none() && levels.coarsest() > 0 {
            library.notes.insert(format!(
                "{}: it has one level, so nothing switches; lod.ratios makes more",
                source.0[0].name()
            ));
        }
        Ok(Self { name: name.clone(), model, instances, culling: spec.culling, levels, impostor })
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
