//! The choice of a level of detail.

use glam::{Vec3, Vec3Swizzles};

use super::View;
use crate::experiment::Lod;

/// All kinds of threshold are held as a *remoteness*, which grows as detail matters less.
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
    /// Of each coarser level.
    starts: Vec<f32>,
    pub(super) hysteresis: f32,
}

impl LevelRule {
    /// For `pixel_error`, `errors` has each coarser level's in pixels, for a body as high as the picture.
    pub(super) fn new(lod: Option<&Lod>, errors: &[f32]) -> Self {
        let Some(lod) = lod else { return Self::Pinned(0) };
        let thresholds = |starts: &[f64]| Thresholds {
            starts: starts.iter().map(|start| (start / lod.bias) as f32).collect(),
            hysteresis: lod.hysteresis as f32,
        };
        let starts: Vec<f64> = match (lod.level.0, &lod.distances, lod.pixel_error) {
            (Some(level), ..) => return Self::Pinned(level as u8),
            (_, Some(distances), _) => return Self::Distance(thresholds(distances)),
            (_, _, Some(pixels)) => {
                let worst_of = |count| errors[..count].iter().copied().fold(0.0, f32::max);
                (1..=errors.len()).map(|count| f64::from(worst_of(count)) / pixels).collect()
            }
            _ => lod.heights.iter().flatten().map(|height| height.recip()).collect(),
        };
        Self::ScreenHeight(thresholds(&starts))
    }

    fn thresholds(&self) -> Option<&Thresholds> {
        match self {
            Self::Pinned(_) => None,
            Self::Distance(rule) | Self::ScreenHeight(rule) => Some(rule),
        }
    }

    pub fn coarsest(&self) -> u8 {
        match self {
            Self::Pinned(level) => *level,
            Self::Distance(rule) | Self::ScreenHeight(rule) => rule.starts.len() as u8,
        }
    }

    pub(super) fn has_hysteresis(&self) -> bool {
        self.thresholds().is_some_and(|rule| rule.hysteresis > 1.0)
    }

    /// From how far a body of `height` is at `level` or a coarser one.
    pub fn distance_of(&self, level: u8, height: f32, view: &View) -> f32 {
        match self {
            _ if level > self.coarsest() => f32::MAX,
            Self::Distance(rule) if level > 0 => rule.starts[usize::from(level - 1)],
            Self::ScreenHeight(rule) if level > 0 => {
                rule.starts[usize::from(level - 1)] * height / view.span
            }
            _ => 0.0,
        }
    }

    /// Of a body of `height` whose middle is at `center`.
    #[inline]
    pub(super) fn remoteness(&self, center: Vec3, height: f32, view: &View) -> f32 {
        let offset = center - view.eye;
        match self {
            Self::Pinned(_) => 0.0,
            Self::Distance(_) => offset.xz().length(),
            Self::ScreenHeight(_) => offset.length() * view.span / height,
        }
    }

    /// The least and the most for bodies between `heights`, with their middles within `radius` of `center`.
    #[inline]
    pub(super) fn remoteness_within(
        &self,
        center: Vec3,
        radius: f32,
        [low, high]: [f32; 2],
        view: &View,
    ) -> [f32; 2] {
        let offset = center - view.eye;
        let direction = if let Self::Distance(_) = self { offset.with_y(0.0) } else { offset };
        let outwards = radius * direction.normalize_or(Vec3::X);
        let nearest =
            if offset.dot(outwards) > radius * radius { center - outwards } else { view.eye };
        [self.remoteness(nearest, high, view), self.remoteness(center + outwards, low, view)]
    }

    /// A finer level has to clear its threshold by the hysteresis, so that a body resting on a
    /// boundary does not flicker.
    #[inline]
    pub(super) fn level_at(&self, remoteness: f32, previous: u8) -> u8 {
        let Some(Thresholds { starts, hysteresis }) = self.thresholds() else {
            return self.coarsest();
        };
        let passed = |value: f32| starts.iter().filter(|start| value >= **start).count() as u8;
        previous.min(passed(remoteness * hysteresis)).max(passed(remoteness))
    }
}
