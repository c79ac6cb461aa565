//! What settings say to draw once their defaults are filled in, in types that leave nothing open.

use std::sync::Arc;

use glam::{DVec2, DVec3};

use super::{Anchor, Animation, Culling, Impostor, Lod, ModelRef, Name, Render, Waves, Wind};

#[derive(Clone, Debug, PartialEq)]
pub struct SceneSpec {
    pub seed: u64,
    pub render: Render,
    pub seconds: f64,
    /// The length of the timeline, which is 1 if nothing moves.
    pub frames: u32,
    pub origin: DVec3,
    pub camera: CameraPath,
    pub near: f64,
    pub terrain: Option<TerrainSpec>,
    pub groups: Vec<Arc<GroupSpec>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CameraPath {
    Still(CameraPose),
    Orbit {
        target: DVec3,
        fov: f64,
        radius: f64,
        height: f64,
        speed: f64,
        start: f64,
    },
    /// Each with its time, in order.
    Keys(Vec<(f64, CameraPose)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraPose {
    pub eye: DVec3,
    pub target: DVec3,
    pub fov: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TerrainSpec {
    Mesh(String),
    Grid { size: f64, base: f64, segments: Option<u32>, relief: Relief<String> },
}

/// A height function. `Map` is a heightmap, or its path.
#[derive(Clone, Debug, PartialEq)]
pub enum Relief<Map> {
    Formula { slope: DVec2, waves: Option<Waves> },
    Heightmap { map: Map, height: f64 },
}

#[derive(Debug, PartialEq)]
pub struct GroupSpec {
    pub name: Name,
    /// One model, or one for each level.
    pub model: Vec<ModelRef>,
    pub placements: Placements<String>,
    pub scale: [f64; 2],
    pub anchor: Anchor,
    pub sink: f64,
    pub residual_limit: f64,
    pub culling: Culling,
    pub lod: Option<Lod>,
    /// With the level at which cards start.
    pub impostor: Option<(Impostor, u8)>,
    /// The level at which it becomes the colour of the ground.
    pub ground_color: Option<u8>,
    pub wind: Option<Wind>,
    pub animation: Option<Animation>,
}

/// Where a group's instances stand. `File` is the rows of a placement file, or its path.
#[derive(Debug, PartialEq)]
pub enum Placements<File> {
    Grid { count: u32, spacing: f64, jitter: f64 },
    File(File),
}
