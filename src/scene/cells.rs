//! Large groups in cells of neighbours, so that a frame's work grows with the cells and not the instances.

use std::ops::Range;

use glam::{Vec3, Vec3Swizzles};

use super::sight::{Seen, Sight};
use super::{Group, Instance, View};
use crate::asset::{Level, bounding_box};

/// A smaller group is sorted by distance in a millisecond or so, which saves more in hidden pixels.
const LARGE: usize = 1 << 16;
const MOST_IN_A_CELL: usize = 256;
/// A cell that is nearer than this many of its radii has its instances sorted one by one.
const NEAR: f32 = 3.0;
/// For rounding.
const SLACK: f32 = 1.001;

#[derive(Clone, Debug)]
pub struct Cell {
    pub instances: Range<usize>,
    pub center: Vec3,
    /// Of a sphere that holds the middle of each instance.
    radius: f32,
    /// The least and the greatest.
    scales: [f32; 2],
}

/// Reorders the instances of a group that is large and stands still, and gives it its cells.
pub(super) fn arrange(group: &mut Group) {
    if group.instances.len() < LARGE
        || group.crowd.is_some()
        || group.judges.is_some()
        || group.model.levels.iter().any(Level::is_blended)
    {
        return;
    }
    let lift = group.bounds().middle().abs().max(group.model.bounds.middle().abs());
    let mut order = Vec::from_iter(
        group
            .instances
            .iter()
            .zip(0..)
            .map(|(instance, index)| (instance.position.xz().to_array(), index)),
    );
    let spans = split(&mut order, 0);
    group.instances = order.iter().map(|(_, index)| group.instances[*index as usize]).collect();
    group.cells = spans
        .into_iter()
        .map(|span| Cell::around(&group.instances[span.clone()], span, lift))
        .collect();
}

/// Halves places across their longer side until few are left together.
fn split(places: &mut [([f32; 2], u32)], first: usize) -> Vec<Range<usize>> {
    if places.len() <= MOST_IN_A_CELL {
        places.sort_unstable_by_key(|(_, index)| *index);
        return Vec::from_iter(Some(first..first + places.len()));
    }
    let [low, high] = bounding_box(places.iter().map(|([x, z], _)| Vec3::new(*x, *z, 0.0)));
    let (axis, half) = ((high - low).truncate().max_position(), places.len() / 2);
    places.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1)));
    let (before, after) = places.split_at_mut(half);
    let (before, after) = rayon::join(|| split(before, first), || split(after, first + half));
    [before, after].concat()
}

impl Cell {
    fn around(members: &[Instance], instances: Range<usize>, lift: f32) -> Self {
        let [low, high] = bounding_box(members.iter().map(|member| member.position));
        let scales = members.iter().fold([f32::MAX, 0.0], |[least, most], member| {
            [member.scale.min(least), member.scale.max(most)]
        });
        Self {
            instances,
            center: low.midpoint(high),
            radius: SLACK * (low.distance(high) / 2.0 + lift * scales[1]),
            scales,
        }
    }

    /// The level that all of it goes to from `previous`. `None` if they part ways, or if it is near.
    pub(super) fn level_after(&self, previous: u8, group: &Group, view: &View) -> Option<u8> {
        let heights = self.scales.map(|scale| group.model.bounds.height() * scale);
        let ends = group.levels.remoteness_within(self.center, self.radius, heights, view);
        let [finest, coarsest] = ends.map(|end| group.levels.level_at(end, previous));
        (finest == coarsest
            && self.center.distance_squared(view.eye) > (NEAR * self.radius).powi(2))
        .then_some(finest)
    }

    /// `None` unless it is the same for all instances, which reach `radius` from their middles at a scale of one.
    pub(super) fn seen(&self, radius: f32, sight: &Sight) -> Option<Seen> {
        let any = sight.of_sphere(self.center, self.radius + SLACK * radius * self.scales[1]);
        (!any.at_all() || any == sight.of_sphere(self.center, -self.radius)).then_some(any)
    }
}
