//! A model as the renderer takes it: levels of parts, each with one material.

use std::sync::Arc;

use glam::{DVec3, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};

use super::rig::{Clip, Influence, Rig};
use super::texture::Texture;
use super::{Mesh, bounding_box, deviation, pivot};

/// It stands on the origin, with +y up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    /// Finest first, and never empty.
    pub levels: Vec<Level>,
    pub textures: Vec<Arc<Texture>>,
    /// Only if it was loaded to be animated.
    pub rig: Option<Arc<Rig>>,
    /// At rest.
    pub bounds: Bounds,
    /// Where its origin is in its file.
    pub origin: DVec3,
    /// What its user should know of how it was loaded.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Level {
    pub parts: Vec<Part>,
    /// Those of the rig that its vertices follow, in order.
    pub bones: Vec<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub mesh: Mesh,
    pub material: Material,
    /// One for each vertex, if the model has a rig.
    pub influences: Vec<Influence>,
}

impl Part {
    pub fn new(mesh: Mesh, material: Material) -> Self {
        Self { mesh, material, influences: Vec::new() }
    }

    pub(super) fn influences_of(&self, vertices: &[u32]) -> Vec<Influence> {
        let found = vertices.iter().filter_map(|vertex| self.influences.get(*vertex as usize));
        found.copied().collect()
    }

    /// See [`Mesh::optimized`]. Blended triangles keep their order, which shows in the picture.
    pub fn optimized(mut self) -> Self {
        if self.material.alpha == Alpha::Blend {
            return self;
        }
        let sources = self.mesh.optimize();
        Self { influences: self.influences_of(&sources), ..self }
    }
}

/// Its base colour is in the vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// An index into the model's textures.
    pub texture: Option<usize>,
    pub alpha: Alpha,
    pub double_sided: bool,
    pub unlit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Alpha {
    #[default]
    Opaque,
    /// What is fainter than this is not drawn.
    Mask(f32),
    Blend,
}

impl Level {
    pub fn new(parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: Vec::from_iter(parts), bones: Vec::new() }
    }

    /// One opaque, untextured part.
    pub fn plain(mesh: Mesh) -> Self {
        Self::new([Part::new(mesh, Material::default())])
    }

    pub fn triangle_count(&self) -> usize {
        self.parts.iter().map(|part| part.mesh.triangle_count()).sum()
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.parts.iter().flat_map(|part| part.mesh.triangles())
    }

    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.parts.iter().flat_map(|part| part.mesh.positions())
    }

    pub fn is_blended(&self) -> bool {
        self.parts.iter().any(|part| part.material.alpha == Alpha::Blend)
    }
}

impl Model {
    pub fn new(levels: Vec<Level>, textures: Vec<Arc<Texture>>) -> Self {
        let bounds = Bounds::around(levels.iter().flat_map(Level::positions));
        Self { levels, textures, rig: None, bounds, origin: DVec3::ZERO, notes: Vec::new() }
    }

    pub fn rigged(levels: Vec<Level>, textures: Vec<Arc<Texture>>, rig: Option<Arc<Rig>>) -> Self {
        let mut model = Self { rig, ..Self::new(levels, textures) };
        if model.rig.is_some() {
            model.bounds = model.at_rest().bounds;
        }
        model
    }

    /// A copy with no rig.
    pub fn at_rest(&self) -> Self {
        let Some(rig) = &self.rig else { return self.clone() };
        let levels = self.levels.iter().map(|level| level.posed(rig, &Clip::default(), 0.0));
        Self { notes: self.notes.clone(), ..Self::new(levels.collect(), self.textures.clone()) }
    }

    /// The finest levels of `models`, as the levels of one.
    pub fn stacked(models: &[Arc<Self>]) -> Self {
        let (mut levels, mut textures) = (Vec::new(), Vec::<Arc<Texture>>::new());
        for model in models {
            let mut level = model.levels[0].clone();
            // Files that were saved from one place keep their places, whatever their own pivots.
            let offset = (model.origin - models[0].origin).as_vec3();
            let in_place = bounding_box(level.positions()).map(|corner| corner + offset);
            if pivot::overlap(bounding_box(models[0].levels[0].positions()), in_place) {
                level.translate(offset);
            }
            for index in level.parts.iter_mut().flat_map(|part| &mut part.material.texture) {
                let texture = &model.textures[*index];
                *index = textures.iter().position(|known| known == texture).unwrap_or_else(|| {
                    textures.push(texture.clone());
                    textures.len() - 1
                });
            }
            levels.push(level);
        }
        Self {
            origin: models[0].origin,
            notes: models.iter().flat_map(|model| model.notes.clone()).collect(),
            ..Self::new(levels, textures)
        }
    }

    /// For each level after the first, how far the first's surface is from it at most.
    pub fn level_errors(&self) -> Vec<f32> {
        let points = deviation::sample(self.levels[0].triangles(), self.levels[0].triangle_count());
        self.levels[1..]
            .iter()
            .map(|level| deviation::farthest(&points, level.triangles()))
            .collect()
    }
}

/// An upright cylinder about the origin, which holds whichever way a model is turned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub radius: f32,
    pub bottom: f32,
    pub top: f32,
}

impl Bounds {
    pub fn around(points: impl Iterator<Item = Vec3>) -> Self {
        let (mut radius, mut bottom, mut top) = (0.0f32, f32::MAX, f32::MIN);
        for point in points {
            radius = radius.max(point.xz().length());
            (bottom, top) = (bottom.min(point.y), top.max(point.y));
        }
        // A flat model still needs a volume to be framed and culled by.
        let least = (radius.max(top - bottom) / 100.0).max(1e-6);
        Self { radius: radius.max(least), bottom, top: top.max(bottom + least) }
    }

    pub fn height(&self) -> f32 {
        self.top - self.bottom
    }

    pub fn middle(&self) -> f32 {
        (self.top + self.bottom) / 2.0
    }

    /// How far from the origin its furthest point is.
    pub fn reach(&self) -> f32 {
        glam::Vec2::new(self.radius, self.top.max(-self.bottom)).length()
    }

    /// The same cylinder, `factor` times as large about its middle.
    pub fn grown(&self, factor: f32) -> Self {
        let half = self.height() / 2.0 * factor;
        Self {
            radius: self.radius * factor,
            bottom: self.middle() - half,
            top: self.middle() + half,
        }
    }
}
