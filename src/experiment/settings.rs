//! The top level of an experiment file, and the tables that say how to measure.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::values::{exactly, point};
use super::{Auto, Budgets, Camera, Gate, Group, ModelRef, Name, Switch, Terrain};

/// Frame *n* is the scene at *n* / 60 seconds.
pub const FRAME_RATE: f64 = 60.0;

/// The top-level keys that are not [`Settings`].
pub(super) const EXPERIMENT_KEYS: [&str; 3] = ["name", "baseline", "variants"];

/// Everything that overrides can reach. After resolving, no `Option` with a default is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub seed: u64,
    pub engine: EngineName,
    /// Handed to another engine as they are.
    #[schemars(with = "serde_json::Map<String, serde_json::Value>")]
    pub params: toml::Table,
    pub render: Render,
    pub trials: Trials,
    pub quality: Quality,
    pub gate: Gate,
    pub budgets: Switch<Budgets>,
    /// The point that the terrain and the grids are centred on.
    #[serde(deserialize_with = "point")]
    pub origin: Option<[f64; 3]>,
    pub camera: Camera,
    pub terrain: Switch<Terrain>,
    pub groups: BTreeMap<Name, Switch<Group>>,
}

/// What draws a variant. Only a command line says what a name stands for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct EngineName(pub Name);

impl Default for EngineName {
    fn default() -> Self {
        Self("harness".parse().expect("a valid name"))
    }
}

impl EngineName {
    /// `None` for our own renderer.
    pub fn foreign(&self) -> Option<&Name> {
        (*self != Self::default()).then_some(&self.0)
    }
}

impl Settings {
    /// The groups that are switched on, by name.
    pub fn groups(&self) -> impl Iterator<Item = (&Name, &Group)> {
        self.groups.iter().filter_map(|(name, group)| Some((name, group.get()?)))
    }

    /// Every path in them.
    pub fn paths_mut(&mut self) -> Vec<&mut String> {
        let mut paths = Vec::new();
        if let Some(terrain) = &mut self.terrain.0 {
            paths.extend(terrain.heightmap.iter_mut().chain(&mut terrain.mesh));
        }
        for group in self.groups.values_mut().flat_map(|group| &mut group.0) {
            for model in group.model.iter_mut().flat_map(|source| &mut source.0) {
                if let ModelRef::File(path) = model {
                    paths.push(path);
                }
            }
            paths.extend(&mut group.placements);
        }
        paths
    }

    /// How many different frames the scene has: one, unless something moves.
    pub fn timeline_frames(&self) -> u32 {
        let owns_scene = self.engine.foreign().is_some() && self.groups().next().is_none();
        let is_moving =
            |group: &Group| group.animation.get().is_some() || group.wind.get().is_some();
        let moves = owns_scene || self.camera.moves() || self.groups().any(|(_, of)| is_moving(of));
        match self.render.duration {
            Some(seconds) if moves => ((seconds * FRAME_RATE).round() as u32).max(1),
            _ => 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Render {
    #[serde(deserialize_with = "exactly")]
    pub size: [u32; 2],
    pub backends: Backends,
    pub refresh_hz: f64,
    /// Samples a pixel.
    pub msaa: u32,
    /// Whether, with several samples, cut-outs get soft edges too.
    pub alpha_to_coverage: bool,
    pub shadows: bool,
    /// The side of the shadow map, in texels.
    pub shadow_size: u32,
    /// How far from the eye there are shadows. Without it, the map spans all instances.
    pub shadow_distance: Option<f64>,
    /// Seconds of scene time.
    pub duration: Option<f64>,
}

impl Default for Render {
    fn default() -> Self {
        Self {
            size: [960, 540],
            backends: Backends::Best,
            refresh_hz: 60.0,
            msaa: 1,
            alpha_to_coverage: true,
            shadows: false,
            shadow_size: 2048,
            shadow_distance: None,
            duration: None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Quality {
    /// Every how many frames of the timeline pictures are compared.
    pub every: Auto,
}

/// A graphics API, in order of preference.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Vulkan,
    Metal,
    Dx12,
    Gl,
}

impl Backend {
    pub const ALL: [Self; 4] = [Self::Vulkan, Self::Metal, Self::Dx12, Self::Gl];
}

impl fmt::Display for Backend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Backends {
    Best,
    All,
    These(Vec<Backend>),
}

impl Serialize for Backends {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Best => "best".serialize(serializer),
            Self::All => "all".serialize(serializer),
            Self::These(list) => list.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Backends {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const WORDS: &[&str] = &["best", "all", "vulkan", "metal", "dx12", "gl"];
        let words = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(words) => words,
            word => vec![word],
        };
        let backend = |word: &toml::Value| {
            let text = word.as_str().map_or_else(|| word.to_string(), str::to_owned);
            word.clone().try_into().map_err(|_| Error::unknown_variant(&text, WORDS))
        };
        let has = |wanted| words.iter().any(|word| word.as_str() == Some(wanted));
        match words.len() {
            1 if has("best") => Ok(Self::Best),
            1 if has("all") => Ok(Self::All),
            _ if has("best") || has("all") => {
                Err(Error::custom("\"best\" and \"all\" cannot be listed with other backends"))
            }
            _ => words.iter().map(backend).collect::<Result<_, _>>().map(Self::These),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Trials {
    pub count: Auto,
    pub warmup: Auto,
    pub frames: Auto,
    /// Frames that a variant draws before the next one's turn.
    pub burst: Auto,
    pub order: Order,
    /// No trial is started that would end after this much timing.
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Shuffled anew for every round of bursts.
    #[default]
    Random,
    /// The file's order, reversed in every second trial.
    Alternating,
}
