//! Squares of ground whose instances all become one card.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles, vec2};

use super::group::LodAnchors;
use super::{Group, GroupKind, Impostor, Instance};
use crate::asset::{Level, MOST_TRIANGLES, Mesh, Model, Part, Vertex, bounding_box};
use crate::error::{Error, Result};
use crate::experiment;

/// A square is like the typical one if its count is within this factor of that one's.
const ALIKE: f32 = 1.5;
const QUARTER_TURNS: [Vec2; 4] = [vec2(0.0, 1.0), vec2(1.0, 0.0), vec2(0.0, -1.0), vec2(-1.0, 0.0)];

/// Splits a group in three: the instances of squares that become cards, those of squares that are
/// too unlike the typical one, and the cards.
pub(super) fn split(
    mut group: Group,
    spec: &experiment::Impostor,
    from_level: u8,
) -> Result<Vec<Group>> {
    let side = (spec.patch as f32).max(1e-3);
    let [low, _] = bounding_box(group.instances.iter().map(|instance| instance.position));
    let mut squares: BTreeMap<[i32; 2], Vec<Instance>> = BTreeMap::new();
    for instance in &group.instances {
        let square = ((instance.position - low).xz() / side).as_ivec2();
        squares.entry(square.into()).or_default().push(*instance);
    }
    let mut by_count: Vec<_> = squares.iter().collect();
    by_count.sort_by_key(|(_, members)| members.len());
    let (typical_square, typical) = by_count[by_count.len() / 2];
    let (name, count, most) = (&group.name, typical.len(), MOST_TRIANGLES / 10);
    if count * group.model.levels[0].triangle_count() > most {
        let message = format!(
            "a patch of `groups.{name}` would hold {count} instances, over the limit of {most} triangles"
        );
        return Err(Error::input(message).with_help("lower impostor.patch"));
    }
    let middle = |square: &[i32; 2], members: &[Instance]| {
        let at = low.xz() + (IVec2::from(*square).as_vec2() + 0.5) * side;
        let heights: f32 = members.iter().map(|member| member.position.y).sum();
        Vec3::new(at.x, heights / members.len() as f32, at.y)
    };
    let model = merged(&group.model, typical, middle(typical_square, typical));

    let (scale, bounds) = (group.mean_scale(), group.model.bounds);
    group.instances.clear();
    group.set_model(group.model.clone(), None);
    let (mut members, mut others, mut cards) = (group.clone(), group.clone(), group);
    let (mut member_anchors, mut card_anchors) = (Vec::new(), Vec::new());
    for (square @ [column, row], instances) in &squares {
        if !(ALIKE.recip()..=ALIKE).contains(&(instances.len() as f32 / count as f32)) {
            others.instances.extend(instances);
            continue;
        }
        // Turning the cards hides that they are all the same.
        let yaw = QUARTER_TURNS[(column * 7 + row * row + row / 2).rem_euclid(4) as usize];
        let card = Instance { position: middle(square, instances), yaw, ..Instance::AT_ORIGIN };
        cards.instances.push(card);
        card_anchors.push(Instance { scale, ..card });
        members.instances.extend(instances);
        member_anchors.resize(members.instances.len(), Instance { scale, ..card });
    }
    let anchors = |instances| Arc::new(LodAnchors { instances, bounds });
    members.kind = GroupKind::PatchMembers(anchors(member_anchors));
    members.drawn.end = members.drawn.end.min(from_level);
    cards.kind = GroupKind::PatchCards(anchors(card_anchors));
    cards.drawn.start = from_level;
    let impostor = Impostor::new(&model, spec, from_level);
    cards.set_model(model.into(), Some(impostor));
    Ok([members, others, cards].into_iter().filter(|group| !group.instances.is_empty()).collect())
}

/// The finest level at each of `instances`, as one model about `origin`.
fn merged(model: &Model, instances: &[Instance], origin: Vec3) -> Model {
    let parts = model.levels[0].parts.iter().map(|part| {
        let mut all = Mesh::default();
        for instance in instances {
            let placed = part.mesh.vertices.iter().map(|vertex| Vertex {
                position: (instance.position - origin).with_y(0.0)
                    + instance.vector(vertex.position),
                normal: instance.vector(vertex.normal) / instance.scale,
                ..*vertex
            });
            all.append(&Mesh { vertices: placed.collect(), indices: part.mesh.indices.clone() });
        }
        Part::new(all, part.material)
    });
    Model::new(vec![Level::new(parts)], model.textures.clone())
}
