//! Instances of one model.

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::cells::Cell;
use super::crowd::Crowd;
use super::{Impostor, Instance, LevelRule, Shape, Terrain, View};
use crate::asset::rig::Rig;
use crate::asset::{Bounds, Library, Model, Recipe};
use crate::error::Result;
use crate::experiment::{self, FRAME_RATE, Name, Wind};

#[derive(Clone, Debug)]
pub struct Group {
    pub name: Name,
    pub model: Arc<Model>,
    /// Where they are at frame 0.
    pub instances: Vec<Instance>,
    /// Only a large group has them.
    pub cells: Vec<Cell>,
    pub culling: Culling,
    /// Whether its triangles are culled too.
    pub sifts: bool,
    pub levels: LevelRule,
    pub impostor: Option<Impostor>,
    /// The levels at which it is drawn at all.
    pub drawn: Range<u8>,
    /// How many frames a switch takes, beyond the first.
    pub fade: u16,
    pub wind: Option<Wind>,
    pub crowd: Option<Arc<Crowd>>,
    pub judges: Option<Arc<Judges>>,
    /// Whether its instances are patches, which stand in for those of another group.
    pub is_stand_in: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culling {
    Off,
    On,
    /// A planted fault: a body's bounds are its rest pose where it was placed, and anything else's
    /// are its centre.
    Careless,
}

/// Where instances count as standing when their levels are chosen, so that a square of them
/// switches as one.
#[derive(Debug)]
pub struct Judges {
    pub instances: Vec<Instance>,
    pub bounds: Bounds,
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
        let mut impostor = spec.impostor.get().map(|spec| Impostor::new(&model, spec));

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
            && spec.ground_color.get().is_none()
            && levels != LevelRule::Pinned(0)
            && lod.is_some_and(|lod| lod.mesh)
        {
            let what = if recipe.animated && levels.coarsest() > 0 {
                "its mesh never switches"
            } else {
                "nothing switches"
            };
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
        let culling = if spec.culling.is_on() { Culling::On } else { Culling::Off };
        let ends = spec.ground_color.get().and_then(|ground| ground.from_level);
        Ok(Self {
            name: name.clone(),
            drawn: 0..ends.map_or(u8::MAX, |level| level as u8),
            fade: lod.map_or(0, |lod| ((lod.fade * FRAME_RATE).round() as u16).saturating_sub(1)),
            wind: spec.wind.get().copied(),
            cells: Vec::new(),
            sifts: spec.culling == experiment::Culling::Aggressive,
            crowd: None,
            judges: None,
            is_stand_in: false,
            model,
            instances,
            culling,
            levels,
            impostor,
        })
    }

    /// What is drawn at `level`.
    #[inline]
    pub fn shape(&self, level: u8) -> Option<Shape> {
        self.drawn.contains(&level).then(|| match &self.impostor {
            Some(impostor) if level >= impostor.from_level => Shape::Card,
            _ => Shape::Mesh(self.mesh(level) as u8),
        })
    }

    /// How many levels of one instance a frame can draw.
    pub(super) fn layers(&self) -> usize {
        1 + usize::from(self.fade > 0)
    }

    /// The bounds and the mean scale that levels are chosen by.
    pub fn judged_bounds(&self) -> Bounds {
        self.judges.as_ref().map_or(self.model.bounds, |judges| judges.bounds)
    }

    pub fn mean_scale(&self) -> f32 {
        let judged = self.judges.as_ref().map_or(&self.instances, |judges| &judges.instances);
        (judged.iter().map(|instance| f64::from(instance.scale)).sum::<f64>()
            / self.instances.len() as f64) as f32
    }

    /// Of the sphere about the middle of [`Self::bounds`] that holds an instance in any wind.
    pub fn radius(&self) -> f32 {
        let bounds = self.bounds();
        let corners = self.impostor.iter().flat_map(|impostor| impostor.outlines.iter().flatten());
        // A card grows by up to half as the eye comes near.
        let card = corners.map(|corner| corner.length()).fold(0.0, f32::max)
            * if self.impostor.as_ref().is_some_and(Impostor::is_relit) { 1.5 } else { 1.0 };
        let middle = Vec3::Y * bounds.middle();
        let card = card + self.impostor.as_ref().map_or(0.0, |card| card.center().distance(middle));
        let still = glam::Vec2::new(bounds.radius, bounds.height() / 2.0).length().max(card);
        still + self.wind.map_or(0.0, |wind| wind.strength as f32) * (still + bounds.middle().abs())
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
        self.impostor.as_ref().map_or(self.model.bounds, |impostor| impostor.bounds)
    }

    /// See [`LevelRule`]. A body's size is that of its rest pose, so kneeling changes no level.
    #[inline]
    pub(super) fn remoteness(&self, instance: &Instance, view: &View) -> f32 {
        let bounds = self.judged_bounds();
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
        let reach = Bounds::around(self.model.levels[0].positions()).reach()
            * (1.25 + self.wind.map_or(0.0, |wind| wind.strength as f32));
        self.instances.iter().enumerate().flat_map(move |(index, placed)| {
            let body = self.crowd.as_ref().map(|crowd| (crowd, &crowd.bodies[index]));
            (0..=if body.is_some() { STOPS } else { 0 }).map(move |stop| match body {
                Some((crowd, body)) => (
                    crowd.position(body, placed, (frames * stop / STOPS) as i32, terrain),
                    (crowd.acts[body.act].exact_reach * 1.25 + crowd.acts[body.act].gait.wander)
                        * placed.scale,
                ),
                None => (placed.position, reach * placed.scale),
            })
        })
    }
}
