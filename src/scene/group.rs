//! Instances of one model.

use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::crowd::Crowd;
use super::{Instance, LevelRule, Shape, Terrain, View};
use crate::asset::rig::Rig;
use crate::asset::{Bounds, Library, Model, Recipe};
use crate::error::Result;
use crate::experiment::{self, Name};

#[derive(Clone, Debug)]
pub struct Group {
    pub name: Name,
    pub model: Arc<Model>,
    /// Where they are at frame 0.
    pub instances: Vec<Instance>,
    pub culling: Culling,
    pub levels: LevelRule,
    pub impostor: Option<Impostor>,
    pub crowd: Option<Arc<Crowd>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culling {
    Off,
    On,
    /// A planted fault: a body's bounds are its rest pose where it was placed, and anything else's
    /// are its centre.
    Careless,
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

impl Group {
    /// With no crowd yet.
    pub(super) fn new(
        name: &Name,
        spec: &experiment::Group,
        instances: Vec<Instance>,
        picture_height: u32,
        library: &mut Library,
    ) -> Result<Self> {
        let (source, lod) = (&spec.model.as_ref().expect("resolved").0, spec.lod.get());
        let ratios = lod.map_or(&[][..], |lod| &lod.ratios);
        let recipe = Recipe { source, ratios, animated: spec.animation.get().is_some() };
        let model = library.described_model(&recipe)?;
        let mut impostor = spec.impostor.get().map(|spec| {
            Impostor::new(&model, spec.views, spec.cell, spec.from_level.expect("resolved") as u8)
        });

        // Each coarser level's error, in pixels, when the model just fills the picture's height.
        let mut errors = Vec::new();
        if lod.is_some_and(|lod| lod.pixel_error.is_some()) {
            errors.extend(
                library.level_errors(&recipe)?.iter().map(|error| error / model.bounds.height()),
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
        if model.levels.len() == 1
            && impostor.is_none()
            && levels.coarsest() > 0
            && lod.is_some_and(|lod| lod.mesh)
        {
            let what = if recipe.animated { "its mesh never switches" } else { "nothing switches" };
            library.notes.insert(format!(
                "{}: it has one level, so {what}; lod.ratios makes more",
                source[0].name()
            ));
        }
        let model = match lod {
            Some(lod) => {
                library.switched_model(&recipe, lod.mesh, lod.bones, lod.last_level() as u8)?
            }
            None => model,
        };
        let culling = if spec.culling { Culling::On } else { Culling::Off };
        Ok(Self { name: name.clone(), model, instances, culling, levels, impostor, crowd: None })
    }

    /// What is drawn at `level`.
    pub fn shape(&self, level: u8) -> Shape {
        match self.impostor {
            Some(impostor) if level >= impostor.from_level => Shape::Card,
            _ => Shape::Mesh(self.mesh(level) as u8),
        }
    }

    /// The model's level for `level`. Past its last, that is its last.
    pub(super) fn mesh(&self, level: u8) -> usize {
        usize::from(level).min(self.model.levels.len() - 1)
    }

    pub(super) fn rig(&self) -> &Rig {
        self.model.rig.as_ref().expect("it is animated")
    }

    /// They hold whichever shape is drawn, at rest.
    pub(super) fn bounds(&self) -> Bounds {
        self.impostor.map_or(self.model.bounds, |impostor| impostor.bounds)
    }

    /// See [`LevelRule`]. A body's size is that of its rest pose, so kneeling changes no level.
    #[inline]
    pub(super) fn remoteness(&self, instance: &Instance, view: &View) -> f32 {
        let bounds = self.model.bounds;
        let center = instance.position + Vec3::Y * (bounds.middle() * instance.scale);
        self.levels.remoteness(center, bounds.height() * instance.scale, view)
    }

    /// Spheres around the instances at full detail, wherever they go in `frames` frames.
    pub(super) fn spheres<'a>(
        &'a self,
        frames: u32,
        terrain: Option<&'a Terrain>,
    ) -> impl Iterator<Item = (Vec3, f32)> + 'a {
        const STOPS: u32 = 8;
        // With room for cards, and for coarser levels that stand out.
        let reach = Bounds::around(self.model.levels[0].positions()).reach() * 1.25;
        self.instances.iter().enumerate().flat_map(move |(index, placed)| {
            let body = self.crowd.as_ref().map(|crowd| (crowd, &crowd.bodies[index]));
            (0..=if body.is_some() { STOPS } else { 0 }).map(move |stop| match body {
                Some((crowd, body)) => (
                    crowd.position(body, placed, (frames * stop / STOPS) as i32, terrain),
                    crowd.acts[body.act].exact_reach * 1.25 * placed.scale,
                ),
                None => (placed.position, reach * placed.scale),
            })
        })
    }
}
