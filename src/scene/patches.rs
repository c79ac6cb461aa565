//! Squares of ground whose instances all become one card.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, vec2};

use super::{Group, Impostor, Instance, Judges};
use crate::asset::{Level, MOST_TRIANGLES, Mesh, Model, Part, Vertex, bounding_box};
use crate::error::{Error, Result};
use crate::experiment;

/// A square is like the typical one if its count is within this factor of that one's.
const ALIKE: f32 = 1.5;
const QUARTER_TURNS: [Vec2; 4] = [vec2(0.0, 1.0), vec2(1.0, 0.0), vec2(0.0, -1.0), vec2(-1.0, 0.0)];

/// Splits a group in three: the instances of squares that become cards, those of squares that are
/// too unlike the typical one, and the cards.
pub(super) fn split(group: Group, spec: &experiment::Impostor) -> Result<Vec<Group>> {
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
    if typical.len() * group.model.levels[0].triangle_count() > MOST_TRIANGLES / 10 {
        let message = format!(
            "a patch of `groups.{}` would hold {} instances, over the limit of {} triangles",
            group.name,
            typical.len(),
            MOST_TRIANGLES / 10
        );
        return Err(Error::input(message).with_help("lower impostor.patch"));
    }
    let middle = |square: &[i32; 2], members: &[Instance]| {
        let at = low.xz() + (glam::IVec2::from(*square).as_vec2() + 0.5) * side;
        Vec3::new(
            at.x,
            members.iter().map(|member| member.position.y).sum::<f32>() / members.len() as f32,
            at.y,
        )
    };
    let model = merged(&group.model, typical, middle(typical_square, typical));

    let scale = group.mean_scale();
    let (mut members, mut their_judges, mut loose, mut cards) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (square @ [column, row], instances) in &squares {
        if !(ALIKE.recip()..=ALIKE).contains(&(instances.len() as f32 / typical.len() as f32)) {
            loose.extend(instances);
            continue;
        }
        // Turning the cards hides that they are all the same.
        let yaw = QUARTER_TURNS[(column * 7 + row * row + row / 2).rem_euclid(4) as usize];
        let card = *cards.push_mut(Instance {
            position: middle(square, instances),
            yaw,
            ..Instance::AT_ORIGIN
        });
        members.extend(instances);
        their_judges.resize(members.len(), Instance { scale, ..card });
    }
    let judges =
        |instances: Vec<Instance>| Some(Arc::new(Judges { instances, bounds: group.model.bounds }));
    let from_level = spec.from_level.expect("resolved") as u8;
    let plain = Group { impostor: None, instances: Vec::new(), ..group.clone() };
    let groups = [
        Group {
            instances: members,
            judges: judges(their_judges),
            drawn: 0..from_level.min(plain.drawn.end),
            ..plain.clone()
        },
        Group { instances: loose, ..plain.clone() },
        Group {
            judges: judges(cards.iter().map(|card| Instance { scale, ..*card }).collect()),
            instances: cards,
            drawn: from_level..plain.drawn.end,
            impostor: Some(Impostor::new(&model, spec)),
            model: model.into(),
            is_stand_in: true,
            ..plain
        },
    ];
    Ok(groups.into_iter().filter(|group| !group.instances.is_empty()).collect())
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
