//! A clip, made ready to pose some of a rig's bones many times.

use glam::{Affine3A, Mat3A, Vec3A, Vec4};

use super::clip::Keys;
use super::{BoneBox, Clip, Interpolation, Rig, Skinning, Track, TrackTarget, compose};

/// Joints that stand still in the clip are multiplied out beforehand, which changes no result.
#[derive(Clone, Debug)]
pub struct Poser {
    channels: Vec<Channel>,
    /// Translation, rotation and scale of each link, and then the morph weights.
    values: Vec<Vec4>,
    /// The furthest from zero that each of those gets.
    extremes: Vec<Vec4>,
    /// The joints that move. Link *n* makes frame *n* + 1, and frame 0 is the model's.
    links: Vec<Link>,
    /// Each bone's frame, and the way into it from the mesh.
    bones: Vec<(usize, Skinning)>,
}

#[derive(Clone, Debug)]
struct Link {
    parent: usize,
    offset: Option<Box<Affine3A>>,
}

/// Tracks that are sampled together.
#[derive(Clone, Debug)]
struct Channel {
    times: Vec<f32>,
    keys: Vec<Vec4>,
    /// The value that each column sets.
    targets: Vec<usize>,
    interpolation: Interpolation,
    are_rotations: bool,
}

/// One body between [`Poser::animate`] and [`Poser::skin`].
#[derive(Clone, Debug)]
pub struct Scratch {
    values: Vec<Vec4>,
    frames: Vec<Skinning>,
}

impl Scratch {
    pub fn new(rig: &Rig) -> Self {
        Self {
            values: vec![Vec4::ZERO; 3 * rig.joints.len() + rig.weights.len()],
            frames: vec![Skinning::IDENTITY; rig.joints.len() + 1],
        }
    }
}

impl Poser {
    /// Without `minor_tracks`, minor joints keep the pose that the clip starts with.
    pub fn new(rig: &Rig, clip: &Clip, bones: &[u16], minor_tracks: bool) -> Self {
        let needed = rig.joints_moving(bones);
        let mut locals: Vec<[Vec4; 3]> = rig.joints.iter().map(|joint| joint.rest).collect();
        let mut weights: Vec<Vec4> = rig.weights.iter().map(|weight| Vec4::X * *weight).collect();
        for track in &clip.tracks {
            let value = track.value_at(0.0);
            match track.target {
                TrackTarget::Joint(joint, property) => locals[joint][property as usize] = value,
                TrackTarget::Weight(index) => weights[index] = value,
            }
        }
        let is_played =
            |joint: usize| needed[joint] && (minor_tracks || !rig.joints[joint].is_minor);
        let played = clip
            .tracks
            .iter()
            .filter(|track| track.moves() && track.target.joint().is_none_or(is_played));
        let mut moves = vec![false; rig.joints.len()];
        played.clone().flat_map(|track| track.target.joint()).for_each(|joint| moves[joint] = true);

        let (mut values, mut links) = (Vec::new(), Vec::new());
        // For each joint, the nearest frame at or above it, and where it is in that frame.
        let mut places: Vec<(usize, Affine3A)> = Vec::new();
        let place = |places: &[_], joint: Option<usize>| {
            joint.map_or((0, Affine3A::IDENTITY), |joint| places[joint])
        };
        for ((joint, local), moves) in rig.joints.iter().zip(&locals).zip(moves) {
            let (parent, above) = place(&places, joint.parent);
            let offset = above * joint.offset;
            places.push(if moves {
                values.extend(local);
                let offset = (offset != Affine3A::IDENTITY).then(|| offset.into());
                links.push(Link { parent, offset });
                (links.len(), Affine3A::IDENTITY)
            } else {
                (parent, offset * compose(local))
            });
        }
        values.extend(weights);
        let slot = |target: TrackTarget| match target {
            TrackTarget::Joint(joint, property) => 3 * (places[joint].0 - 1) + property as usize,
            TrackTarget::Weight(index) => 3 * links.len() + index,
        };
        let mut extremes: Vec<Vec4> = values.iter().map(|value: &Vec4| value.abs()).collect();
        for track in played.clone() {
            extremes[slot(track.target)] = track.hull().map(Vec4::abs).fold(Vec4::ZERO, Vec4::max);
        }
        let bones = bones.iter().map(|bone| &rig.bones[usize::from(*bone)]).map(|bone| {
            let (frame, offset) = place(&places, bone.joint);
            (frame, Skinning::from(offset * bone.joint_from_mesh))
        });
        Self { channels: channels(played, slot), bones: bones.collect(), values, extremes, links }
    }

    /// How many joints a pose evaluates.
    pub fn joints(&self) -> usize {
        self.links.len()
    }

    /// How many entries of a palette come before its bones, and hold its morph weights.
    pub fn weight_entries(&self) -> usize {
        (self.values.len() - 3 * self.links.len()).div_ceil(Skinning::FLOATS)
    }

    pub fn entries(&self) -> usize {
        self.weight_entries() + self.bones.len()
    }

    /// Samples the tracks, and walks down the hierarchy.
    pub fn animate(&self, seconds: f32, scratch: &mut Scratch) {
        let Scratch { values, frames } = scratch;
        values[..self.values.len()].copy_from_slice(&self.values);
        for channel in &self.channels {
            channel.keys().sample(seconds, |column, value| values[channel.targets[column]] = value);
        }
        for (index, (link, local)) in self.links.iter().zip(values.as_chunks::<3>().0).enumerate() {
            let local = Skinning::from(match &link.offset {
                Some(offset) => **offset * compose(local),
                None => compose(local),
            });
            frames[index + 1] = frames[link.parent] * local;
        }
    }

    /// Writes the palette: the morph weights from last to first, and then each bone's matrix.
    pub fn skin(&self, scratch: &Scratch, palette: &mut [Skinning]) {
        let (weights, matrices) = palette.split_at_mut(self.weight_entries());
        let sampled = &scratch.values[3 * self.links.len()..self.values.len()];
        let weights: &mut [f32] = bytemuck::cast_slice_mut(weights);
        for (slot, value) in weights.iter_mut().rev().zip(sampled) {
            *slot = value.x;
        }
        for (matrix, (frame, from_mesh)) in matrices.iter_mut().zip(&self.bones) {
            *matrix = scratch.frames[*frame] * *from_mesh;
        }
    }

    pub fn palette(&self, rig: &Rig, seconds: f32) -> Vec<Skinning> {
        let mut scratch = Scratch::new(rig);
        let mut palette = vec![Skinning::IDENTITY; self.entries()];
        self.animate(seconds, &mut scratch);
        self.skin(&scratch, &mut palette);
        palette
    }

    /// How far from the origin anything in `boxes` can get, at any moment of the clip.
    ///
    /// It is a bound and not a sample: every chain stretched out straight, at its longest.
    pub fn reach(&self, boxes: &[BoneBox]) -> f32 {
        let mut reach = vec![0.0f32; self.links.len() + 1];
        for ((frame, from_mesh), extent) in self.bones.iter().zip(boxes) {
            let BoneBox { center, half } = extent.moved(from_mesh);
            reach[*frame] = reach[*frame].max(center.length() + half.length());
        }
        for (index, link) in self.links.iter().enumerate().rev() {
            let [translation, _, scale] = self.extremes.as_chunks().0[index];
            let own = translation.length() + scale.max_element() * reach[index + 1];
            let offset = link.offset.as_deref().unwrap_or(&Affine3A::IDENTITY);
            reach[link.parent] =
                reach[link.parent].max(offset.translation.length() + stretch(offset.matrix3) * own);
        }
        reach[0]
    }
}

/// No less than the most that `matrix` lengthens any vector (Gershgorin's bound).
fn stretch(matrix: Mat3A) -> f32 {
    ((matrix.transpose() * matrix).abs() * Vec3A::ONE).max_element().sqrt()
}

fn channels<'a>(
    tracks: impl Iterator<Item = &'a Track>,
    slot: impl Fn(TrackTarget) -> usize,
) -> Vec<Channel> {
    let kind = |track: &'a Track| (&track.times, track.interpolation, track.target.is_rotation());
    let mut sets: Vec<Vec<&Track>> = Vec::new();
    for track in tracks {
        match sets.iter_mut().find(|set| kind(set[0]) == kind(track)) {
            Some(set) => set.push(track),
            None => sets.push(vec![track]),
        }
    }
    let channels = sets.iter().map(|set| {
        let (times, interpolation, are_rotations) = kind(set[0]);
        let rows = 0..set[0].values.len();
        Channel {
            keys: rows.flat_map(|row| set.iter().map(move |track| track.values[row])).collect(),
            targets: set.iter().map(|track| slot(track.target)).collect(),
            times: times.clone(),
            interpolation,
            are_rotations,
        }
    });
    channels.collect()
}

impl Channel {
    fn keys(&self) -> Keys<'_> {
        let Self { times, keys, targets, interpolation, are_rotations } = self;
        Keys {
            times,
            values: keys,
            width: targets.len(),
            interpolation: *interpolation,
            are_rotations: *are_rotations,
        }
    }
}
