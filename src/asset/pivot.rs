//! Whether a model stands about a point, and moving one that does not.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3, Vec3Swizzles};

use super::rig::{Property, Rig, TrackTarget};
use super::{Level, Model, bounding_box};

/// How far a pivot may be to the side of a model's box, in lengths of its longest side.
const MOST_BESIDE: f32 = 0.25;
/// The same above or below it, where a crown is without its trunk, or a bird in flight.
const MOST_BELOW: f32 = 2.0;

/// Whether `point` can be meant as the pivot of a model in this box.
pub(super) fn stands_about([low, high]: [Vec3; 2], point: Vec3) -> bool {
    let (gap, size) = (point - point.clamp(low, high), (high - low).max_element());
    gap.xz().length() <= MOST_BESIDE * size && gap.y.abs() <= MOST_BELOW * size
}

/// The middle of a box's foot. A model that reaches through y = 0 has its roots below that.
pub(super) fn foot([low, high]: [Vec3; 2]) -> Vec3 {
    low.midpoint(high).with_y(if (low.y..high.y).contains(&0.0) { 0.0 } else { low.y })
}

pub(super) fn overlap([low, high]: [Vec3; 2], [other_low, other_high]: [Vec3; 2]) -> bool {
    // Flat levels may lie a little apart.
    let slack = (high - low).max_element() / 100.0;
    low.max(other_low).cmple(high.min(other_high) + slack).all()
}

/// Moves levels that were laid out beside the finest onto it.
pub(super) fn align(levels: &mut [Level]) {
    let finest = bounding_box(levels[0].positions());
    for level in &mut levels[1..] {
        let own = bounding_box(level.positions());
        if !overlap(finest, own) {
            level.translate(foot(finest) - foot(own));
        }
    }
}

impl Level {
    pub(super) fn translate(&mut self, offset: Vec3) {
        for vertex in self.parts.iter_mut().flat_map(|part| &mut part.mesh.vertices) {
            vertex.position += offset;
        }
    }
}

impl Model {
    /// The same model, with its positions measured from `origin` of its file.
    pub fn measured_from(&self, origin: DVec3) -> Self {
        let offset = (self.origin - origin).as_vec3();
        let mut levels = self.levels.clone();
        levels.iter_mut().for_each(|level| level.translate(offset));
        let rig = self.rig.as_ref().map(|rig| Arc::new(translated(rig, offset)));
        Self {
            origin,
            notes: self.notes.clone(),
            ..Self::rigged(levels, self.textures.clone(), rig)
        }
    }
}

/// For vertices that have been moved by `offset` too.
fn translated(rig: &Rig, offset: Vec3) -> Rig {
    let (mut rig, shift) = (rig.clone(), Affine3A::from_translation(offset));
    for bone in &mut rig.bones {
        bone.joint_from_mesh *= shift.inverse();
        if bone.joint.is_none() {
            bone.joint_from_mesh = shift * bone.joint_from_mesh;
        }
    }
    for (index, root) in
        rig.joints.iter_mut().enumerate().filter(|(_, joint)| joint.parent.is_none())
    {
        // Its own translation goes into the offset, since bounds add up the lengths of the two.
        let own = std::mem::take(&mut root.rest[0]);
        root.offset = shift * root.offset * Affine3A::from_translation(own.truncate());
        let tracks = rig.clips.iter_mut().flat_map(|clip| &mut clip.tracks);
        for track in
            tracks.filter(|track| track.target == TrackTarget::Joint(index, Property::Translation))
        {
            let step = track.interpolation.values_per_key();
            // A spline's value lies between its two tangents.
            track.values.chunks_mut(step).for_each(|key| key[step / 2] -= own);
        }
    }
    rig
}
