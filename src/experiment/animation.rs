//! The table that makes a group a crowd.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::OneOrMore;
use super::values::exactly;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Animation {
    /// Dealt out to the bodies in equal shares.
    pub clip: Option<OneOrMore<String>>,
    /// The slowest and the fastest body, as factors.
    #[serde(deserialize_with = "exactly")]
    pub speed: [f64; 2],
    /// The earliest and the latest start, as shares of the clip.
    #[serde(deserialize_with = "exactly")]
    pub phase: [f64; 2],
    pub travel: Travel,
    pub lod: AnimationLod,
    /// For each level, how many frames a pose lasts.
    pub intervals: Vec<u32>,
    pub interpolate: bool,
    pub events: Vec<Event>,
}

impl Default for Animation {
    fn default() -> Self {
        Self {
            clip: None,
            speed: [1.0; 2],
            phase: [0.0, 1.0],
            travel: Travel::Root,
            lod: AnimationLod::Auto,
            intervals: vec![1, 2, 4],
            interpolate: false,
            events: Vec::new(),
        }
    }
}

impl Animation {
    pub fn clips(&self) -> &[String] {
        self.clip.as_ref().map_or(&[], |clips| &clips.0)
    }

    /// How many frames a pose lasts at `level`.
    pub fn interval(&self, level: usize) -> u32 {
        match self.lod {
            AnimationLod::Full => 1,
            AnimationLod::Auto => self.intervals[level.min(self.intervals.len() - 1)],
        }
    }
}

/// What carries a body over the ground.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Travel {
    /// The clip's root motion, lap after lap.
    Root,
    /// That, or in a clip that has none, the pace of the foot that is on the ground.
    Feet,
    /// Nothing: each lap starts from where the body was placed.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AnimationLod {
    Auto,
    Full,
}

/// A moment in a clip, such as a footfall.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Event {
    pub clip: String,
    /// Seconds from the clip's start.
    pub time: f64,
    pub name: super::Name,
}

/// What an experiment needs to know of a model's clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClipFacts {
    pub name: String,
    pub seconds: f64,
    /// How far it carries a body in a second.
    pub pace: f64,
    /// A clip of one pose does not, nor does one of a camera.
    pub moves: bool,
}

/// The clip that a crowd most likely wants. Of those that move, it is the plainest walk, or else the
/// plainest idle, or else the first.
pub fn default_clip(clips: &[ClipFacts]) -> Option<&ClipFacts> {
    let moving = || clips.iter().filter(|clip| clip.moves);
    let plainest = |word: &str| {
        let matching = moving().filter(|clip| clip.name.to_lowercase().contains(word));
        matching.min_by_key(|clip| clip.name.len())
    };
    plainest("walk").or_else(|| plainest("idle")).or_else(|| moving().next()).or(clips.first())
}
