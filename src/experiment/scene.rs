//! The tables of an experiment file that say what to draw.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::values::{exactly, point};
use super::{Animation, Auto, Culling, GroundColor, Impostor, Lod, ModelRef, OneOrMore, Switch};

pub const DEFAULT_FOV: f64 = 50.0;

/// It has one of `eye`, `orbit` and `keys`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
        Self { eye: None, target: None, fov: DEFAULT_FOV, near: None, orbit: None, keys: None }
    }
}

impl Camera {
    pub fn orbit(&self) -> Option<&Orbit> {
        self.orbit.as_ref()?.get()
    }

    /// A resolved camera that moves. A still one starts from where it is: on an orbit, or if it looks
    /// straight down, on a slide that takes `seconds`.
    pub fn set_in_motion(&self, seconds: f64) -> Self {
        let (Some(eye @ [x, y, z]), Some(target)) = (self.eye, self.target) else {
            return self.clone();
        };
        let (across, ahead) = (x - target[0], z - target[2]);
        let radius = libm::hypot(across, ahead);
        if radius > 1e-3 {
            let orbit = Orbit {
                radius: Some(radius),
                height: Some(y),
                start: libm::atan2(across, ahead).to_degrees(),
                ..Orbit::default()
            };
            return Self { eye: None, orbit: Some(Switch(Some(orbit))), ..self.clone() };
        }
        let key = |time, eye| CameraKey { time, eye, target: Some(target), fov: Some(self.fov) };
        let keys = vec![key(0.0, eye), key(seconds, [x, y, z + (y - target[1]).abs() / 2.0])];
        Self { eye: None, keys: Some(keys), ..self.clone() }
    }

    pub fn moves(&self) -> bool {
        self.orbit().is_some() || self.keys.as_ref().is_some_and(|keys| keys.len() > 1)
    }
}

/// A level circle around the camera's target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CameraKey {
    pub time: f64,
    #[serde(deserialize_with = "exactly")]
    pub eye: [f64; 3],
    #[serde(default, deserialize_with = "point")]
    pub target: Option<[f64; 3]>,
    pub fov: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
    /// How far above `origin` the heightmap's black is, or the formula's 0.
    pub base: Option<f64>,
    /// Whether it is only scenery, which the heights in placement files need not meet.
    pub backdrop: bool,
}

impl Terrain {
    pub fn is_flat(&self) -> bool {
        let is_formula = self.heightmap.is_none() && self.mesh.is_none();
        is_formula && self.waves.get().is_none() && self.slope.unwrap_or_default() == [0.0; 2]
    }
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
            base: None,
            backdrop: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Group {
    pub model: Option<OneOrMore<ModelRef>>,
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
    pub culling: Culling,
    pub lod: Switch<Lod>,
    pub impostor: Switch<Impostor>,
    pub ground_color: Switch<GroundColor>,
    pub wind: Switch<Wind>,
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
            culling: Culling::Frustum,
            lod: Switch::default(),
            impostor: Switch::off(),
            ground_color: Switch::off(),
            wind: Switch::off(),
            animation: Switch::off(),
        }
    }
}

impl Group {
    pub(super) fn finest_model(&self) -> Option<&ModelRef> {
        self.model.as_ref()?.0.first()
    }
}

/// Where an instance's height comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Anchor {
    /// The triangles of the ground.
    Mesh,
    /// The function that those triangles sample.
    Formula,
}

/// Gusts that run over a group and lean each instance from its foot.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wind {
    /// The furthest that a point moves, as a share of its height.
    pub strength: f64,
    /// Gusts a second.
    pub frequency: f64,
    /// Where it blows to, in degrees from +z.
    pub direction: f64,
}

impl Default for Wind {
    fn default() -> Self {
        Self { strength: 0.05, frequency: 0.4, direction: 90.0 }
    }
}
