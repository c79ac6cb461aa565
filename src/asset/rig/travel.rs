//! How a clip carries a body over the ground.

use glam::{Affine3A, DVec2, Vec2, Vec3, Vec3Swizzles, Vec4, vec3};

use super::{Clip, Interpolation, Poser, Property, Rig, Track, TrackTarget, compose};
use crate::asset::{Model, bounding_box};
use crate::experiment::Travel;

/// A clip travels if a lap takes it this share of the model's height, and leaves it as high as it was.
const LEAST_STRIDE: f32 = 0.05;
const FOOT_SAMPLES: usize = 60;
/// A foot is on the ground within this share of the model's height from its lowest.
const ON_THE_GROUND: f32 = 0.02;

/// A clip split into what it does on the spot, and the way that it goes.
#[derive(Clone, Debug)]
pub struct Gait {
    pub clip: Clip,
    /// In the model's space, from where the lap began.
    path: Option<Track>,
    /// The way of one lap, along x and z.
    pub stride: Vec2,
    /// The most that any two points of a lap's way are apart, or a little more.
    pub wander: f32,
}

impl Gait {
    pub fn new(model: &Model, clip: &Clip, travel: Travel) -> Self {
        let rig = model.rig.as_ref().expect("it has clips");
        let mut clip = clip.clone();
        let path = match travel {
            Travel::None => None,
            Travel::Root => take_root_motion(model, rig, &mut clip),
            Travel::Feet => {
                take_root_motion(model, rig, &mut clip).or_else(|| path_of_feet(model, rig, &clip))
            }
        };
        let stride =
            path.as_ref().map_or(Vec2::ZERO, |path| path.value_at(clip.seconds).truncate().xz());
        let [low, high] =
            bounding_box(path.iter().flat_map(Track::hull).map(Vec4::truncate).chain([Vec3::ZERO]));
        Self { clip, path, stride, wander: low.distance(high) }
    }

    pub fn travels(&self) -> bool {
        self.path.is_some()
    }

    /// The number of whole laps on a clock, and the seconds into the next.
    #[inline]
    pub fn lap(&self, clock: f64) -> (f64, f32) {
        let seconds = f64::from(self.clip.seconds);
        let laps = if seconds > 0.0 { (clock / seconds).floor() } else { 0.0 };
        (laps, (clock - laps * seconds) as f32)
    }

    /// Where the body is on a clock, from where it was at 0.
    #[inline]
    pub fn way(&self, clock: f64) -> DVec2 {
        let Some(path) = &self.path else { return DVec2::ZERO };
        let (laps, seconds) = self.lap(clock);
        self.stride.as_dvec2() * laps + path.value_at(seconds).truncate().xz().as_dvec2()
    }
}

/// The root is a joint that carries every bone, under none that moves.
fn take_root_motion(model: &Model, rig: &Rig, clip: &mut Clip) -> Option<Track> {
    let mut joints = model.levels[0].bones.iter().map(|bone| rig.bones[usize::from(*bone)].joint);
    let mut shared_joints: Vec<usize> = rig.lineage(joints.next()?).collect();
    for joint in joints {
        shared_joints.retain(|shared| rig.lineage(joint).any(|above| above == *shared));
    }

    let mut model_from_parent = Affine3A::IDENTITY;
    for &joint in shared_joints.iter().rev() {
        model_from_parent *= rig.joints[joint].offset;
        let (mut local, mut moves) = (rig.joints[joint].rest, false);
        for track in &mut clip.tracks {
            let TrackTarget::Joint(own, property) = track.target else { continue };
            if own != joint {
                continue;
            }
            if property == Property::Translation
                && let Some(path) =
                    take_horizontal_motion(track, model_from_parent, model.bounds.height())
            {
                return Some(path);
            }
            local[property as usize] = track.value_at(0.0);
            moves |= track.moves();
        }
        if moves {
            break;
        }
        model_from_parent *= compose(&local);
    }
    None
}

/// Takes the horizontal part of the motion out of `track`, if it goes anywhere, and returns it.
fn take_horizontal_motion(
    track: &mut Track,
    model_from_parent: Affine3A,
    height: f32,
) -> Option<Track> {
    let start = track.value_at(0.0);
    let in_model = |value: Vec4| model_from_parent.transform_vector3(value.truncate());
    let (lap, parent_from_model) =
        (in_model(track.value_at(f32::MAX) - start), model_from_parent.inverse());
    let least = LEAST_STRIDE * height;
    if lap.xz().length() < least || lap.y.abs() > least || !parent_from_model.is_finite() {
        return None;
    }
    let is_spline = track.interpolation == Interpolation::CubicSpline;
    let values = track.values.iter_mut().enumerate().map(|(index, value)| {
        let is_tangent = is_spline && index % 3 != 1;
        let horizontal =
            in_model(if is_tangent { *value } else { *value - start }) * vec3(1.0, 0.0, 1.0);
        *value -= parent_from_model.transform_vector3(horizontal).extend(0.0);
        horizontal.extend(0.0)
    });
    Some(Track { values: values.collect(), ..track.clone() })
}

/// A steady walk at the median pace at which the lowest joint slides while it is on the ground.
fn path_of_feet(model: &Model, rig: &Rig, clip: &Clip) -> Option<Track> {
    let bones = &model.levels[0].bones;
    let poser = Poser::new(rig, clip, bones, true);
    let joints_at = |sample: usize| -> Vec<Vec3> {
        let palette = poser.palette(rig, clip.seconds * sample as f32 / FOOT_SAMPLES as f32);
        let matrices = palette[poser.weight_entries()..].iter().zip(bones);
        matrices.map(|(matrix, bone)| matrix.point(rig.bones[usize::from(*bone)].pivot())).collect()
    };
    let poses: Vec<_> = (0..=FOOT_SAMPLES).map(joints_at).collect();
    let lowest = poses.windows(2).filter_map(|pair| {
        let moving = pair[0].iter().zip(&pair[1]).filter(|(from, to)| from != to);
        moving.min_by(|a, b| a.0.y.total_cmp(&b.0.y)).map(|(from, to)| (from.y, *from - *to))
    });
    let lowest: Vec<(f32, Vec3)> = lowest.collect();
    let ground = lowest.iter().map(|(y, _)| *y).reduce(f32::min)?;
    let height = model.bounds.height();
    let median = |axis: usize| {
        let planted = lowest.iter().filter(|(y, _)| *y <= ground + ON_THE_GROUND * height);
        let mut slides: Vec<f32> = planted.map(|(_, slide)| slide[axis]).collect();
        slides.sort_by(f32::total_cmp);
        slides.get(slides.len() / 2).map_or(0.0, |slide| slide * FOOT_SAMPLES as f32)
    };
    let stride = vec3(median(0), 0.0, median(2));
    (stride.length() >= 2.0 * LEAST_STRIDE * height).then(|| Track {
        target: TrackTarget::Joint(0, Property::Translation),
        interpolation: Interpolation::Linear,
        times: vec![0.0, clip.seconds],
        values: vec![Vec4::ZERO, stride.extend(0.0)],
    })
}
