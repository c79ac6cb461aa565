//! The choice of a level of detail.

use glam::{Vec3, Vec3Swizzles};

use super::View;
use crate::experiment::Lod;

/// Both kinds of threshold are held as a *remoteness*, which grows as detail matters less.
#[derive(Clone, Debug, PartialEq)]
pub enum LevelRule {
    Pinned(u8),
    /// Remoteness is the horizontal distance from the eye.
    Distance(Thresholds),
    /// Remoteness is how many of the body would fill the picture's height.
    ScreenHeight(Thresholds),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Thresholds {
    starts: Vec<f32>,
    hysteresis: f32,
}

impl LevelRule {
    pub fn new(lod: Option<&Lod>) -> Self {
        let Some(lod) = lod else { return Self::Pinned(0) };
        let thresholds = |starts: Vec<f64>| Thresholds {
            starts: starts.iter().map(|start| (start / lod.bias) as f32).collect(),
            hysteresis: lod.hysteresis as f32,
        };
        match (lod.level.0, &lod.distances) {
            (Some(level), _) => Self::Pinned(level as u8),
            (None, Some(distances)) => Self::Distance(thresholds(distances.clone())),
            (None, None) => Self::ScreenHeight(thresholds(
                lod.heights.iter().flatten().map(|h| h.recip()).collect(),
            )),
        }
    }

    pub fn coarsest(&self) -> u8 {
        match self {
            Self::Pinned(level) => *level,
            Self::Distance(rule) | Self::ScreenHeight(rule) => rule.starts.len() as u8,
        }
    }

    /// Picks the level for a body of `height` whose middle is at `center`.
    pub fn level_for(&self, center: Vec3, height: f32, view: &View, previous: u8) -> u8 {
        let offset = center - view.eye;
        match self {
            Self::Pinned(level) => *level,
            Self::Distance(rule) => rule.level_at(offset.xz().length(), previous),
            Self::ScreenHeight(rule) => {
                rule.level_at(offset.length() * view.span / height, previous)
            }
        }
    }
}

impl Thresholds {
    /// A finer level has to clear its threshold by `hysteresis`, so that a body resting on a
    /// boundary does not flicker.
    fn level_at(&self, remoteness: f32, previous: u8) -> u8 {
        let passed = |value: f32| self.starts.iter().filter(|start| value >= **start).count() as u8;
        previous.min(passed(remoteness * self.hysteresis)).max(passed(remoteness))
    }
}
