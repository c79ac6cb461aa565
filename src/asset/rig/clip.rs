//! Keyframes, and what lies between them by the rules of glTF.

use glam::{Quat, Vec4};
use serde::{Deserialize, Serialize};

/// Exporters leave this much noise in a track that stands still, as a share of its values.
const STILL: f32 = 1e-6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Clip {
    pub name: String,
    pub seconds: f32,
    pub tracks: Vec<Track>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    pub target: TrackTarget,
    pub interpolation: Interpolation,
    /// In order, and never empty.
    pub times: Vec<f32>,
    /// One for each time, or in a spline, a tangent before and after each.
    pub values: Vec<Vec4>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrackTarget {
    Joint(usize, Property),
    /// An index into the rig's morph weights.
    Weight(usize),
}

/// In the order of a joint's rest values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Property {
    Translation,
    Rotation,
    Scale,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    Step,
    #[default]
    Linear,
    CubicSpline,
}

impl Property {
    /// How many numbers glTF stores of it.
    pub fn width(self) -> usize {
        if self == Self::Rotation { 4 } else { 3 }
    }
}

impl Interpolation {
    pub fn values_per_key(self) -> usize {
        if self == Self::CubicSpline { 3 } else { 1 }
    }
}

impl TrackTarget {
    pub fn joint(self) -> Option<usize> {
        if let Self::Joint(joint, _) = self { Some(joint) } else { None }
    }

    pub fn is_rotation(self) -> bool {
        matches!(self, Self::Joint(_, Property::Rotation))
    }
}

impl Track {
    pub fn constant(target: TrackTarget, value: Vec4) -> Self {
        Self { target, interpolation: Interpolation::Step, times: vec![0.0], values: vec![value] }
    }

    /// With rotations of unit length, and with one key if it stands still.
    pub fn normalized(mut self) -> Self {
        if self.target.is_rotation() && self.interpolation != Interpolation::CubicSpline {
            let mut before = Vec4::W;
            for value in &mut self.values {
                // Of the two forms of a rotation, the nearer one gives the short way round.
                let unit = value.normalize_or(Vec4::W);
                *value = if unit.dot(before) < 0.0 { -unit } else { unit };
                before = *value;
            }
        }
        let first = self.value_at(f32::MIN);
        let slack = STILL * first.abs().max_element();
        if self.hull().all(|value| value.abs_diff_eq(first, slack)) {
            return Self::constant(self.target, first);
        }
        self
    }

    pub fn moves(&self) -> bool {
        self.times.len() > 1
    }

    pub fn value_at(&self, seconds: f32) -> Vec4 {
        let (keys, mut value) = (Keys::of(self), Vec4::ZERO);
        keys.sample(seconds, |_, sampled| value = sampled);
        value
    }

    /// Points that its values never leave the convex hull of: for a spline, its Bézier form.
    pub fn hull(&self) -> impl Iterator<Item = Vec4> {
        let last = self.times.len() - 1;
        (0..=last).flat_map(move |key| match self.interpolation {
            Interpolation::CubicSpline => {
                let third = |other: usize| (self.times[other] - self.times[key]) / 3.0;
                let [before, value, after] = [0, 1, 2].map(|part| self.values[3 * key + part]);
                [
                    value + before * third(key.saturating_sub(1)),
                    value,
                    value + after * third(last.min(key + 1)),
                ]
            }
            _ => [self.values[key]; 3],
        })
    }
}

/// Tracks with the same times, key by key, so that one search and one sweep serve them all.
pub(super) struct Keys<'a> {
    pub times: &'a [f32],
    /// Rows of `width`.
    pub values: &'a [Vec4],
    pub width: usize,
    pub interpolation: Interpolation,
    pub are_rotations: bool,
}

impl<'a> Keys<'a> {
    fn of(track: &'a Track) -> Self {
        let Track { target, interpolation, times, values } = track;
        Self {
            times,
            values,
            width: 1,
            interpolation: *interpolation,
            are_rotations: target.is_rotation(),
        }
    }

    /// Gives each column's value at `seconds` to `take`. The first and the last key hold.
    #[inline]
    pub fn sample(&self, seconds: f32, mut take: impl FnMut(usize, Vec4)) {
        let passed = self.times.partition_point(|time| *time <= seconds);
        let (from, to) = (passed.saturating_sub(1), passed.min(self.times.len() - 1));
        let span = self.times[to] - self.times[from];
        let t = if span > 0.0 { (seconds - self.times[from]) / span } else { 0.0 };
        let row = |index: usize| &self.values[index * self.width..][..self.width];
        let pairs = || row(from).iter().zip(row(to)).enumerate();
        match self.interpolation {
            Interpolation::Step => pairs().for_each(|(column, (value, _))| take(column, *value)),
            Interpolation::Linear if self.are_rotations => {
                pairs().for_each(|(column, (a, b))| take(column, slerp(*a, *b, t)));
            }
            Interpolation::Linear => {
                pairs().for_each(|(column, (a, b))| take(column, a.lerp(*b, t)))
            }
            Interpolation::CubicSpline => {
                let (rest, eased) = (1.0 - t, t * t * (3.0 - 2.0 * t));
                let [start, leaving, arriving, end] =
                    [3 * from + 1, 3 * from + 2, 3 * to, 3 * to + 1].map(row);
                for column in 0..self.width {
                    let value = start[column].lerp(end[column], eased)
                        + (leaving[column] * rest - arriving[column] * t) * (span * t * rest);
                    let value =
                        if self.are_rotations { value.normalize_or(Vec4::W) } else { value };
                    take(column, value);
                }
            }
        }
    }
}

/// Between near rotations, a straight line is right to the fifth order in their angle once `t`
/// has the cubic term of `tan(angle × (t − ½)) / tan(angle / 2)` added.
#[inline]
fn slerp(from: Vec4, to: Vec4, t: f32) -> Vec4 {
    let cosine = from.dot(to);
    if cosine < 0.95 {
        return Quat::from_vec4(from).slerp(Quat::from_vec4(to), t).into();
    }
    let bend = t * (1.0 - t) * (1.0 - 2.0 * t) / 3.0;
    (from + (to - from) * (t + bend * (1.0 - cosine))).normalize()
}
