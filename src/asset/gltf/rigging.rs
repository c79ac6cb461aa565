//! A file's skins, moving nodes and morph targets as one [`Rig`].

use std::collections::BTreeMap;

use glam::{Affine3A, Mat4, Quat, Vec3, Vec4};

use super::hierarchy::MeshNode;
use super::pose::cofactors;
use super::primitive::{Attributes, Primitive};
use super::schema::Node;
use super::{Document, item};
use crate::asset::FileResult;
use crate::asset::rig::{Bone, Delta, Influence, Joint, MOST_JOINTS, MOST_MORPH_WEIGHTS, Rig};

const MOST_BONES: usize = 4 * MOST_JOINTS;
const MOST_DELTAS: usize = 4_000_000;

pub struct Rigging {
    pub rig: Rig,
    /// The node of each joint.
    pub nodes: Vec<usize>,
    /// For each node, the nearest joint at or above it, and where it is from there.
    places: Vec<(Option<usize>, Mat4)>,
    skins: BTreeMap<usize, Binding>,
    /// For each node that morphs, its first weight in the rig and how many it has.
    pub weights: BTreeMap<usize, (usize, usize)>,
}

/// The bones of a skin, or the one of a rigid mesh.
#[derive(Clone)]
pub struct Binding {
    /// Vertices are kept about where they are at rest, so that one scale suits all of them.
    pub model_from_mesh: Mat4,
    bones: Vec<u16>,
    is_skin: bool,
}

impl Rigging {
    pub fn new(document: &Document<'_>) -> FileResult<Self> {
        let Document { root, hierarchy, .. } = document;
        let mut is_moved = vec![false; root.nodes.len()];
        for channel in root.animations.iter().flat_map(|clip| &clip.channels) {
            if let (Some(node), Some(_)) = (channel.target.node, channel.target.property()) {
                item(&root.nodes, node, "node")?;
                is_moved[node] = true;
            }
        }
        let mut is_joint = is_moved.clone();
        for &node in root.skins.iter().flat_map(|skin| &skin.joints) {
            item(&root.nodes, node, "node")?;
            is_joint[node] = true;
        }
        let count = is_joint.iter().filter(|is_joint| **is_joint).count();
        if count > MOST_JOINTS {
            return Err(format!(
                "it has {count} joints and moving nodes, over the limit of {MOST_JOINTS}; export only the joints that deform it"
            ));
        }

        let (mut rig, mut nodes) = (Rig::default(), Vec::new());
        let mut places = vec![(None, Mat4::IDENTITY); root.nodes.len()];
        for (node, place) in hierarchy.placing_order() {
            let (parent, above) =
                hierarchy.parents[place].map_or((None, Mat4::IDENTITY), |parent| places[parent]);
            let own = &root.nodes[node];
            let placed = if own.transform().is_some() { own } else { &root.nodes[place] };
            let local = placed.transform().unwrap_or_default();
            places[node] = if is_joint[node] {
                let (offset, rest) = if is_moved[node] {
                    (above, rest_values(placed))
                } else {
                    (above * local, rest_values(&Node::default()))
                };
                let offset = Affine3A::from_mat4(offset);
                rig.joints.push(Joint { parent, offset, rest, is_minor: false });
                nodes.push(node);
                (Some(nodes.len() - 1), Mat4::IDENTITY)
            } else if is_moved[place] {
                places[place]
            } else {
                (parent, above * local)
            };
        }
        Ok(Self { rig, nodes, places, skins: BTreeMap::new(), weights: BTreeMap::new() })
    }

    pub fn joint_of(&self, node: usize) -> Option<usize> {
        self.places[node].0
    }

    /// `worlds` are the nodes' places at rest.
    pub fn bind(
        &mut self,
        document: &Document<'_>,
        node: usize,
        primitive: &Primitive,
        worlds: &[Mat4],
    ) -> FileResult<Binding> {
        if let Some(skin) = document.root.nodes[node].skin.filter(|_| primitive.is_skinned()) {
            return self.bind_skin(document, skin, worlds);
        }
        let (joint, joint_from_mesh) = self.places[node];
        let rest = invertible(joint.map_or(Mat4::IDENTITY, |joint| worlds[self.nodes[joint]]));
        let bones = vec![self.bone(joint, rest.inverse(), None)?];
        Ok(Binding { model_from_mesh: rest * joint_from_mesh, bones, is_skin: false })
    }

    fn bind_skin(
        &mut self,
        document: &Document<'_>,
        skin: usize,
        worlds: &[Mat4],
    ) -> FileResult<Binding> {
        if let Some(known) = self.skins.get(&skin) {
            return Ok(known.clone());
        }
        let binds = document.bind_matrices(skin)?;
        let nodes = &document.root.skins[skin].joints;
        let mut members: Vec<_> = nodes.iter().map(|node| self.joint_of(*node)).zip(0..).collect();
        members.sort_unstable();
        let &(_, top) = members.first().ok_or_else(|| format!("skin {skin} has no joints"))?;
        let model_from_mesh = invertible(worlds[nodes[top]] * binds[top]);

        let (mut bones, mut by_joint) = (vec![0; nodes.len()], BTreeMap::new());
        for (joint, place) in members {
            let bone_of = |above| by_joint.get(&Some(above)).copied();
            let parent = self.rig.lineage(joint).skip(1).find_map(bone_of);
            bones[place] = self.bone(joint, binds[place] * model_from_mesh.inverse(), parent)?;
            by_joint.insert(joint, bones[place]);
        }
        let binding = Binding { model_from_mesh, bones, is_skin: true };
        self.skins.insert(skin, binding.clone());
        Ok(binding)
    }

    /// The parts of a character often have a skin each, which differ only by rounding.
    fn bone(
        &mut self,
        joint: Option<usize>,
        joint_from_mesh: Mat4,
        parent: Option<u16>,
    ) -> FileResult<u16> {
        let (bones, joint_from_mesh) = (&mut self.rig.bones, Affine3A::from_mat4(joint_from_mesh));
        let slack =
            1e-5 * joint_from_mesh.to_cols_array().into_iter().map(f32::abs).fold(0.0, f32::max);
        let known = bones.iter().position(|bone| {
            (bone.joint, bone.parent) == (joint, parent)
                && bone.joint_from_mesh.abs_diff_eq(joint_from_mesh, slack)
        });
        if let Some(known) = known {
            return Ok(known as u16);
        }
        if bones.len() == MOST_BONES {
            return Err(format!("its skins bind joints in over the limit of {MOST_BONES} ways"));
        }
        bones.push(Bone { joint, joint_from_mesh, parent });
        Ok(bones.len() as u16 - 1)
    }

    /// What moves each vertex of a primitive of `drawn` that `matrix` puts into the model.
    pub fn influences(
        &mut self,
        document: &Document<'_>,
        drawn: MeshNode,
        primitive: &Primitive,
        binding: &Binding,
        matrix: Mat4,
    ) -> FileResult<Vec<Influence>> {
        let mut influences = match binding.is_skin {
            true => primitive.influences(&binding.bones)?,
            false => vec![Influence::new([(binding.bones[0], 1.0)]); primitive.rows.len()],
        };
        if primitive.targets.is_empty() {
            return Ok(influences);
        }
        let (first, count) = self.weights_of(document, drawn)?;
        let (turn, deltas) = (cofactors(&matrix), &mut self.rig.deltas);
        for (influence, &row) in influences.iter_mut().zip(&primitive.rows) {
            let vector = |set: &Attributes, name| {
                set.get(name).map_or(Vec3::ZERO, |values| Vec3::from_slice(values.row(row)))
            };
            let length = (turn * vector(&primitive.attributes, "NORMAL")).length();
            let start = deltas.len() as u32;
            for (weight, target) in (first..first + count).zip(&primitive.targets) {
                let position = matrix.transform_vector3(vector(target, "POSITION"));
                let normal = if length > 0.0 {
                    turn * vector(target, "NORMAL") / length
                } else {
                    Vec3::ZERO
                };
                if position != Vec3::ZERO || normal != Vec3::ZERO {
                    deltas.push(Delta { position, weight: weight as f32, normal, padding: 0.0 });
                }
            }
            if deltas.len() > MOST_DELTAS {
                return Err(format!(
                    "its morph targets move over the limit of {MOST_DELTAS} vertices in all"
                ));
            }
            influence.deltas = [start, deltas.len() as u32];
        }
        Ok(influences)
    }

    fn weights_of(
        &mut self,
        document: &Document<'_>,
        drawn: MeshNode,
    ) -> FileResult<(usize, usize)> {
        let weights = &mut self.rig.weights;
        let span = *self.weights.entry(drawn.node).or_insert_with(|| {
            let (first, count) = (weights.len(), document.morph_count(drawn.mesh));
            weights.extend(document.morph_weights(drawn));
            weights.resize(first + count, 0.0);
            (first, count)
        });
        if weights.len() > MOST_MORPH_WEIGHTS {
            return Err(format!("it has over the limit of {MOST_MORPH_WEIGHTS} morph targets"));
        }
        Ok(span)
    }
}

/// A prop that is hidden by a scale of zero has no place at rest.
fn invertible(matrix: Mat4) -> Mat4 {
    if matrix.determinant().is_normal() && matrix.inverse().is_finite() {
        matrix
    } else {
        Mat4::IDENTITY
    }
}

fn rest_values(node: &Node) -> [Vec4; 3] {
    let (scale, rotation, translation) = match &node.matrix {
        Some(matrix) => Mat4::from_cols_array(matrix).to_scale_rotation_translation(),
        None => (
            node.scale.map_or(Vec3::ONE, Vec3::from),
            node.rotation.map_or(Quat::IDENTITY, Quat::from_array),
            node.translation.map_or(Vec3::ZERO, Vec3::from),
        ),
    };
    [translation.extend(0.0), Vec4::from(rotation).normalize_or(Vec4::W), scale.extend(0.0)]
}
