//! What a frame submitted, and what it did with its instances. It is the same on every machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::experiment::MOST_LEVELS;
use crate::metric::Metric;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub triangles: u64,
    pub draws: u32,
}

impl Counts {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        match metric {
            Metric::Triangles => Some(self.triangles as f64),
            Metric::Draws => Some(self.draws.into()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// The instances in view at each level.
    pub levels: LevelCounts,
    /// Those out of view. Their shadows may still be drawn.
    pub culled: u32,
    /// Those in view that had another level in the frame before.
    pub switches: u32,
    /// Those whose tracks were sampled, over all bodies.
    pub joints: u32,
    pub events: u32,
}

impl Activity {
    pub fn get(&self, metric: Metric) -> Option<f64> {
        let [first, second, third, coarser @ ..] = self.levels.0.map(f64::from);
        match metric {
            Metric::Level0 => Some(first),
            Metric::Level1 => Some(second),
            Metric::Level2 => Some(third),
            Metric::Level3 => Some(coarser.iter().sum()),
            Metric::Culled => Some(self.culled.into()),
            Metric::Switches => Some(self.switches.into()),
            Metric::Joints => Some(self.joints.into()),
            Metric::Events => Some(self.events.into()),
            _ => None,
        }
    }
}

/// Stored up to the last that is not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub struct LevelCounts(pub [u32; MOST_LEVELS]);

impl From<Vec<u32>> for LevelCounts {
    fn from(counts: Vec<u32>) -> Self {
        Self(std::array::from_fn(|level| counts.get(level).copied().unwrap_or(0)))
    }
}

impl From<LevelCounts> for Vec<u32> {
    fn from(LevelCounts(counts): LevelCounts) -> Self {
        counts[..counts.iter().rposition(|count| *count > 0).map_or(0, |last| last + 1)].into()
    }
}
