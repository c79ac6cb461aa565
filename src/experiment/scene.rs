//! The tables of an experiment file that say what to draw.

use serde::{Deserialize, Serialize};

use super::validate::MOST_THRESHOLDS;
use super::values::{exactly, point};
use super::{Animation, Auto, ModelRef, ModelSource, Switch};

/// After resolving, exactly one of `eye`, `orbit` and `keys` is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Camera {
    #[serde(deserialize_with = "point")]
    pub eye: Option<[f64; 3]>,
    #[serde(deserialize_with = "point")]
    pub target: Option<[f64; 3]>,
    /// Vertical, in degrees.
    pub fov: f64,
    pub near: Option<f64>,
    pub orbit: Option<Switch<Orbit>>,
    pub keys: Option<Vec<CameraKey>>,
}

impl Default for Camera {
    fn default() -> Self {
        Self { eye: None, target: None, fov: 50.0, near: None, orbit: None, keys: None }
    }
}

impl Camera {
    pub fn orbit(&self) -> Option<&Orbit> {
        self.orbit.as_ref()?.get()
    }

    pub fn moves(&self) -> bool {
        self.orbit().is_some() || self.keys.as_ref().is_some_and(|keys| keys.len() > 1)
    }
}

/// A level circle around the camera's target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Orbit {
    pub radius: Option<f64>,
    /// The eye's y.
    pub height: Option<f64>,
    /// Degrees a second, counter-clockwise seen from above.
    pub speed: f64,
    /// Degrees from +z.
    pub start: f64,
}

impl Default for Orbit {
    fn default() -> Self {
        Self { radius: None, height: None, speed: 15.0, start: 0.0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CameraKey {
    pub time: f64,
    #[serde(deserialize_with = "exactly")]
    pub eye: [f64; 3],
    #[serde(default, deserialize_with = "point")]
    pub target: Option<[f64; 3]>,
    pub fov: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terrain {
    pub size: Option<f64>,
    pub segments: Auto,
    #[serde(deserialize_with = "point")]
    pub slope: Option<[f64; 2]>,
    pub waves: Switch<Waves>,
    /// A PNG file, in place of the slope and the waves.
    pub heightmap: Option<String>,
    /// Of white in the heightmap.
    pub height: f64,
    /// A glTF file, in place of all the rest.
    pub mesh: Option<String>,
}

impl Default for Terrain {
    fn default() -> Self {
        Self {
            size: None,
            segments: Auto(None),
            slope: None,
            waves: Switch::off(),
            heightmap: None,
            height: 10.0,
            mesh: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Waves {
    pub height: f64,
    /// Radians a unit along x and z.
    #[serde(deserialize_with = "exactly")]
    pub frequency: [f64; 2],
}

impl Default for Waves {
    fn default() -> Self {
        Self { height: 0.5, frequency: [0.1; 2] }
    }
}

/// Instances of one model on a jittered grid or where a file says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    pub model: Option<ModelSource>,
    pub count: Option<u32>,
    /// A CSV file, in place of the grid.
    pub placements: Option<String>,
    pub spacing: Option<f64>,
    pub jitter: Option<f64>,
    #[serde(deserialize_with = "exactly")]
    pub scale: [f64; 2],
    pub anchor: Anchor,
    /// How far instances are pushed into the ground on purpose.
    pub sink: f64,
    /// The limit of the terrain-residual check, as a share of the model's height.
    pub residual_limit: f64,
    pub culling: bool,
    pub lod: Switch<Lod>,
    pub impostor: Switch<Impostor>,
    pub animation: Switch<Animation>,
}

impl Default for Group {
    fn default() -> Self {
        Self {
            model: None,
            count: None,
            placements: None,
            spacing: None,
            jitter: None,
            scale: [1.0; 2],
            anchor: Anchor::Mesh,
            sink: 0.0,
            residual_limit: 0.01,
            culling: true,
            lod: Switch::default(),
            impostor: Switch::off(),
            animation: Switch::off(),
        }
    }
}

impl Group {
    pub fn finest_model(&self) -> Option<&ModelRef> {
        self.model.as_ref()?.0.first()
    }
}

/// Where an instance's height comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Anchor {
    /// The triangles of the ground.
    Mesh,
    /// The function that those triangles sample.
    Formula,
}

/// After resolving, exactly one of `distances`, `heights` and `pixel_error` is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lod {
    pub level: Auto,
    /// Horizontal distances from the eye at which each coarser level starts.
    pub distances: Option<Vec<f64>>,
    /// Shares of the picture's height below which each coarser level starts.
    pub heights: Option<Vec<f64>>,
    /// A coarser level starts once it strays from the finest by no more than this many pixels.
    pub pixel_error: Option<f64>,
    /// The share of the triangles in each level that is made on the fly.
    pub ratios: Vec<f64>,
    /// Whether coarser levels have coarser meshes.
    pub mesh: bool,
    /// Whether an animated model's last level has fewer joints.
    pub bones: bool,
    pub bias: f64,
    pub hysteresis: f64,
}

impl Default for Lod {
    fn default() -> Self {
        Self {
            level: Auto(None),
            distances: None,
            heights: None,
            pixel_error: None,
            ratios: Vec::new(),
            mesh: true,
            bones: true,
            bias: 1.0,
            hysteresis: 1.25,
        }
    }
}

impl Lod {
    /// The coarsest level that the thresholds can choose.
    pub fn last_level(&self) -> u32 {
        self.distances.as_ref().or(self.heights.as_ref()).map_or(MOST_THRESHOLDS, Vec::len) as u32
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Impostor {
    pub layout: Layout,
    pub views: u32,
    /// The side of one view, in pixels.
    pub cell: u32,
    /// Cards replace this level and every coarser one.
    pub from_level: Option<u32>,
}

impl Default for Impostor {
    fn default() -> Self {
        Self { layout: Layout::Azimuth, views: 8, cell: 128, from_level: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Views from evenly spaced points on the horizon.
    Azimuth,
}
