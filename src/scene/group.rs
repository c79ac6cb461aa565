//! Instances of one model.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::cells::Cell;
use super::crowd::Crowd;
use super::{Impostor, Instance, LevelRule, Shape, View};
use crate::asset::{Bounds, Level, Library, Model, Recipe};
use crate::error::Result;
use crate::experiment::{Culling, FRAME_RATE, GroupSpec, Name, Wind};

#[derive(Clone, Debug)]
pub struct Group {
    pub name: Name,
    pub spec: Arc<GroupSpec>,
    pub kind: GroupKind,
    pub model: Arc<Model>,
    pub impostor: Option<Impostor>,
    /// Where they are at frame 0.
    pub instances: Vec<Instance>,
    pub culling: Culling,
    /// Of the sphere about the middle of [`Self::bounds`] that holds an instance in any wind.
    pub radius: f32,
    pub levels: LevelRule,
    /// The levels at which it is drawn at all.
    pub drawn: Range<u8>,
    /// How many frames a switch takes, beyond the first.
    pub fade: u16,
    pub wind: Option<Wind>,
}

#[derive(Clone, Debug)]
pub enum GroupKind {
    /// Instances that stand still, and are taken one by one.
    Static,
    /// So many of those that they are taken in cells of neighbours.
    Cells(Vec<Cell>),
    Crowd(Arc<Crowd>),
    /// Instances that give way to the card of their patch.
    PatchMembers(Arc<LodAnchors>),
    /// Those cards.
    PatchCards(Arc<LodAnchors>),
}

/// Where instances count as standing when their levels are chosen, so that a patch switches as one.
#[derive(Debug)]
pub struct LodAnchors {
    pub instances: Vec<Instance>,
    pub bounds: Bounds,
}

impl Group {
    /// It is static to begin with.
    pub(super) fn new(
        spec: &Arc<GroupSpec>,
        instances: Vec<Instance>,
        picture_height: u32,
        library: &mut Library,
    ) -> Result<Self> {
        let lod = spec.lod.as_ref();
        let ratios = lod.map_or(&[][..], |lod| &lod.ratios);
        let recipe = Recipe { source: &spec.model, ratios, animated: spec.animation.is_some() };
        let mut model = library.described_model(&recipe)?;
        let mut impostor = spec.impostor.map(|(spec, level)| Impostor::new(&model, &spec, level));

        // Each coarser level's error, in pixels, when the model just fills the picture's height.
        let mut errors = Vec::new();
        if lod.is_some_and(|lod| lod.pixel_error.is_some()) {
            let height = model.bounds.height();
            errors.extend(library.level_errors(&recipe)?.iter().map(|error| error / height));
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
        if let Some(lod) = lod {
            let has_one_shape =
                model.levels.len() == 1 && impostor.is_none() && spec.ground_color.is_none();
            if has_one_shape && lod.mesh && levels != LevelRule::Pinned(0) {
                let poses_switch = recipe.animated && levels.coarsest() > 0;
                let what =
                    if poses_switch { "its mesh never switches" } else { "nothing switches" };
                let file = spec.model[0].name();
                let note = format!("{file}: it has one level, so {what}; lod.ratios makes more");
                library.notes.insert(note);
            }
            model = library.switched_model(&recipe, lod.mesh, lod.bones, lod.last_level() as u8)?;
        }
        Ok(Self {
            name: spec.name.clone(),
            spec: spec.clone(),
            kind: GroupKind::Static,
            culling: spec.culling,
            radius: bounding_radius(&model, impostor.as_ref(), spec.wind),
            drawn: 0..spec.ground_color.unwrap_or(u8::MAX),
            fade: lod.map_or(0, |lod| ((lod.fade * FRAME_RATE).round() as u16).saturating_sub(1)),
            wind: spec.wind,
            model,
            impostor,
            instances,
            levels,
        })
    }

    /// The radius follows.
    pub fn set_model(&mut self, model: Arc<Model>, impostor: Option<Impostor>) {
        self.radius = bounding_radius(&model, impostor.as_ref(), self.wind);
        (self.model, self.impostor) = (model, impostor);
    }

    pub fn cells(&self) -> &[Cell] {
        if let GroupKind::Cells(cells) = &self.kind { cells } else { &[] }
    }

    pub fn crowd(&self) -> Option<&Arc<Crowd>> {
        if let GroupKind::Crowd(crowd) = &self.kind { Some(crowd) } else { None }
    }

    pub fn lod_anchors(&self) -> Option<&LodAnchors> {
        match &self.kind {
            GroupKind::PatchMembers(anchors) | GroupKind::PatchCards(anchors) => Some(anchors),
            _ => None,
        }
    }

    pub fn is_patch_cards(&self) -> bool {
        matches!(self.kind, GroupKind::PatchCards(_))
    }

    pub(super) fn is_blended(&self) -> bool {
        self.model.levels.iter().any(Level::is_blended)
    }

    pub fn morphs(&self) -> bool {
        self.model.rig.as_ref().is_some_and(|rig| !rig.deltas.is_empty())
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
        if self.fade > 0 { 2 } else { 1 }
    }

    pub(super) fn most_drawn(&self) -> usize {
        self.instances.len() * self.layers()
    }

    /// The bounds and the mean scale that levels are chosen by.
    pub fn lod_bounds(&self) -> Bounds {
        self.lod_anchors().map_or(self.model.bounds, |anchors| anchors.bounds)
    }

    pub fn mean_scale(&self) -> f32 {
        let instances = self.lod_anchors().map_or(&self.instances, |anchors| &anchors.instances);
        let sum: f64 = instances.iter().map(|instance| f64::from(instance.scale)).sum();
        (sum / instances.len() as f64) as f32
    }

    /// The model's level for `level`. Past its last, that is its last.
    pub(super) fn mesh(&self, level: u8) -> usize {
        usize::from(level).min(self.model.levels.len() - 1)
    }

    /// They hold whichever shape is drawn, at rest.
    pub(super) fn bounds(&self) -> Bounds {
        self.impostor.as_ref().map_or(self.model.bounds, |impostor| impostor.bounds)
    }

    /// See [`LevelRule`]. A body's size is that of its rest pose, so kneeling changes no level.
    #[inline]
    pub(super) fn remoteness(&self, instance: &Instance, view: &View) -> f32 {
        let bounds = self.lod_bounds();
        self.levels.remoteness(instance.middle(bounds), bounds.height() * instance.scale, view)
    }
}

fn bounding_radius(model: &Model, impostor: Option<&Impostor>, wind: Option<Wind>) -> f32 {
    let bounds = impostor.map_or(model.bounds, |impostor| impostor.bounds);
    let middle = Vec3::Y * bounds.middle();
    let card = impostor.map_or(0.0, |card| card.outline_radius() + card.center().distance(middle));
    let still = Vec2::new(bounds.radius, bounds.height() / 2.0).length().max(card);
    still + wind.map_or(0.0, |wind| wind.strength as f32) * (still + bounds.middle().abs())
}
