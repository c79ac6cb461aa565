//! A model's levels, made on the fly or switched off.

use glam::{Quat, Vec3, Vec4};

use super::rig::{Clip, Property, Rig, Track, TrackTarget};
use super::simplify::{self, Surface, TEST_BEND};
use super::{Level, Model, Part};
use crate::random_stream;

impl Model {
    /// Its finest level, and one for each of `ratios` that can be reached.
    pub(super) fn simplified(&self, name: &str, ratios: &[f64]) -> Self {
        let finest = &self.levels[0];
        let mut poses: Vec<Vec<[Vec3; 2]>> = vec![Vec::new(); finest.parts.len()];
        if let Some(rig) = &self.rig {
            let [first, second] =
                [0, 1].map(|which| finest.posed(rig, &test_pose(rig, which), 0.0));
            for ((poses, first), second) in poses.iter_mut().zip(first.parts).zip(second.parts) {
                let pairs = first.mesh.positions().zip(second.mesh.positions());
                poses.extend(pairs.map(|(first, second)| [first, second]));
            }
        }
        let surfaces = finest
            .parts
            .iter()
            .zip(&poses)
            .map(|(part, poses)| Surface { poses, ..Surface::rigid(&part.mesh, &part.material) });

        let (mut levels, mut notes) = (vec![finest.clone()], self.notes.clone());
        for simplified in simplify::levels(&Vec::from_iter(surfaces), ratios) {
            notes.push(format!("{name}: {}", simplified.report));
            let Some(reduced) = simplified.surfaces else { continue };
            let parts = reduced.into_iter().zip(&finest.parts).map(|(reduced, part)| Part {
                influences: part.influences_of(&reduced.sources),
                mesh: reduced.mesh,
                material: part.material,
            });
            let parts = parts.filter(|part| part.mesh.triangle_count() > 0).collect();
            let level = levels.push_mut(Level { parts, bones: finest.bones.clone() });
            level.rebind(|bone| bone);
        }
        Self {
            notes,
            origin: self.origin,
            ..Self::rigged(levels, self.textures.clone(), self.rig.clone())
        }
    }

    /// Without `mesh`, every level has the finest mesh. With `bones`, the last has no minor joints.
    /// If there is only one level, the last is the `coarsest` that can be chosen.
    pub fn switched(&self, mesh: bool, bones: bool, coarsest: u8) -> Self {
        let mut model = self.clone();
        let last = if self.levels.len() > 1 { self.levels.len() - 1 } else { coarsest.into() };
        if !mesh {
            model.levels.truncate(1);
        }
        if let Some(rig) = self.rig.as_ref().filter(|_| bones && last > 0) {
            model.levels.resize(last + 1, self.levels[0].clone());
            model.levels[last].rebind(|bone| rig.nearest_major(bone));
        }
        model
    }
}

/// Every joint bent and every morph target applied, so that the simplifier keeps the loops of edges
/// that bending needs. The two poses turn about axes at right angles, so that one is no mere twist.
fn test_pose(rig: &Rig, which: usize) -> Clip {
    let mut random = random_stream(0, "test pose");
    let mut signed = move || random() as f32 * 2.0 - 1.0;
    let mut tracks = Vec::new();
    for (index, joint) in rig.joints.iter().enumerate() {
        let axis = Vec3::new(signed(), signed(), signed()).normalize_or(Vec3::X);
        let bent = Quat::from_vec4(joint.rest[1])
            * Quat::from_axis_angle([axis, axis.any_orthonormal_vector()][which], TEST_BEND);
        tracks.push(Track::constant(TrackTarget::Joint(index, Property::Rotation), bent.into()));
    }
    let direction = if which == 0 { Vec4::X } else { -Vec4::X };
    for index in 0..rig.weights.len() {
        tracks.push(Track::constant(TrackTarget::Weight(index), direction * signed().signum()));
    }
    Clip { tracks, ..Clip::default() }
}
