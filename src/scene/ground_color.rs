//! Groups that become the colour of the ground with distance.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::{Group, Terrain, View};
use crate::asset::bounding_box;

#[derive(Clone, Debug)]
pub struct GroundColor {
    /// The index of the group whose model gives the colour.
    pub group: usize,
    from_level: u8,
    scale: f32,
    side: f32,
    /// At the corners of squares of that side, the squared scales of the instances around, per area.
    densities: HashMap<IVec2, f32>,
}

impl GroundColor {
    /// Of the `groups` from `first` on, which are one group of the experiment.
    pub(super) fn new(groups: &[Group], first: usize, from_level: u8) -> Self {
        let own = groups[first..].iter().filter(|group| !group.is_patch_cards());
        let instances = || own.clone().flat_map(|group| &group.instances);
        let [low, high] = bounding_box(instances().map(|instance| instance.position));
        let scale = groups[first].mean_scale();
        // About four instances to a square.
        let spacing = ((high - low).xz().element_product() / instances().count() as f32).sqrt();
        let side = 2.0 * spacing.max(groups[first].model.bounds.radius * scale);
        let mut densities = HashMap::new();
        for instance in instances() {
            for (corner, share) in corners(instance.position.xz() / side) {
                *densities.entry(corner).or_default() += share * (instance.scale / side).powi(2);
            }
        }
        Self { group: first, from_level, scale, side, densities }
    }

    /// Whether enough of the ground's vertices lie among the instances to show where those are.
    pub(super) fn can_show_on(&self, terrain: &Terrain) -> bool {
        const FEWEST: usize = 25;
        let among = terrain.model.levels[0].positions().filter(|at| self.density(*at) > 0.0);
        among.take(FEWEST).count() >= FEWEST.min(self.densities.len() / 4)
    }

    pub fn density(&self, at: Vec3) -> f32 {
        let part = |(corner, share)| share * self.densities.get(&corner).unwrap_or(&0.0);
        corners(at.xz() / self.side).into_iter().map(part).sum()
    }

    /// From how far an instance of the mean size is no longer drawn.
    pub(super) fn distance(&self, groups: &[Group], view: &View) -> f32 {
        let group = &groups[self.group];
        group.levels.distance_of(self.from_level, group.model.bounds.height() * self.scale, view)
    }
}

/// The corners around a point of a grid, with their bilinear shares.
fn corners(at: Vec2) -> [(IVec2, f32); 4] {
    [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| {
        let corner = at.floor().as_ivec2() + step;
        (corner, (1.0 - (at - corner.as_vec2()).abs()).element_product())
    })
}
