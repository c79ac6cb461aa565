//! What a frame did with its instances. It is the same on every machine.

use serde::{Deserialize, Serialize};

use crate::experiment::MOST_LEVELS;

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
