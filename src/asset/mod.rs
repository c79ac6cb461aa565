//! Models and textures, with no knowledge of scenes or of the GPU.

mod conifer;
mod mesh;
pub mod mips;

pub use mesh::{Mesh, Vertex};

use glam::Vec3Swizzles;

use crate::experiment::ModelSource;

/// A model's levels, finest first. It stands on the origin, with +y up.
#[derive(Clone, Debug)]
pub struct Model {
    pub levels: Vec<Mesh>,
    pub bounds: Bounds,
}

impl Model {
    pub fn new(levels: Vec<Mesh>) -> Self {
        let mut bounds = Bounds { radius: 0.0, bottom: f32::INFINITY, top: f32::NEG_INFINITY };
        for vertex in levels.iter().flat_map(|level| &level.vertices) {
            bounds.radius = bounds.radius.max(vertex.position.xz().length());
            bounds.bottom = bounds.bottom.min(vertex.position.y);
            bounds.top = bounds.top.max(vertex.position.y);
        }
        Self { levels, bounds }
    }

    pub fn load(source: ModelSource) -> Self {
        match source {
            ModelSource::Conifer => conifer::model(),
        }
    }
}

/// An upright cylinder around every level, which holds whichever way the model is turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub radius: f32,
    pub bottom: f32,
    pub top: f32,
}

impl Bounds {
    pub fn height(&self) -> f32 {
        self.top - self.bottom
    }

    pub fn middle(&self) -> f32 {
        (self.top + self.bottom) / 2.0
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
