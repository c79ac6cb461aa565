//! Large groups in cells of neighbours, so that a frame's work grows with the cells and not the instances.

use std::ops::Range;

use glam::{Vec3, Vec3Swizzles};

use super::frustums::{Frustums, Visibility};
use super::{Group, GroupKind, Instance, View};
use crate::asset::bounding_box;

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
    let is_large = matches!(group.kind, GroupKind::Static) && group.instances.len() >= LARGE;
    if !is_large || group.is_blended() {
        return;
    }
    let lift = group.bounds().middle().abs().max(group.model.bounds.middle().abs());
    let places = group.instances.iter().map(|instance| instance.position.xz().to_array());
    let mut order = Vec::from_iter(places.zip(0..));
    let spans = split(&mut order, 0);
    group.instances = order.iter().map(|(_, index)| group.instances[*index as usize]).collect();
    let cell = |span: Range<usize>| Cell::around(&group.instances[span.clone()], span, lift);
    group.kind = GroupKind::Cells(spans.into_iter().map(cell).collect());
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
        let radius = SLACK * (low.distance(high) / 2.0 + lift * scales[1]);
        Self { instances, center: low.midpoint(high), radius, scales }
    }

    /// The level that all of it goes to from `previous`. `None` if they differ, or if it is near.
    pub(super) fn level_after(&self, previous: u8, group: &Group, view: &View) -> Option<u8> {
        let heights = self.scales.map(|scale| group.model.bounds.height() * scale);
        let ends = group.levels.remoteness_within(self.center, self.radius, heights, view);
        let [finest, coarsest] = ends.map(|end| group.levels.level_at(end, previous));
        let is_far = self.center.distance_squared(view.eye) > (NEAR * self.radius).powi(2);
        (finest == coarsest && is_far).then_some(finest)
    }

    /// `None` unless it is the same for all its instances.
    pub(super) fn visibility(&self, group: &Group, frustums: &Frustums) -> Option<Visibility> {
        if !group.culling.is_on() {
            return Some(frustums.everything());
        }
        let reach = self.radius + SLACK * group.radius * self.scales[1];
        let any = frustums.of_sphere(self.center, reach);
        (!any.at_all() || any == frustums.of_sphere(self.center, -self.radius)).then_some(any)
    }
}
