//! Groups that become the colour of the ground with distance.

use std::collections::HashMap;

use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::{Group, Scene, Terrain, View};
use crate::asset::bounding_box;
use crate::experiment::{MOST_GROUND_COLORS, Name};

#[derive(Clone, Debug)]
pub struct Cover {
    /// The index of a group of that name, with its model.
    pub group: usize,
    from_level: u8,
    scale: f32,
    side: f32,
    /// At the corners of squares of that side, the squared scales of the instances around, per area.
    densities: HashMap<IVec2, f32>,
}

impl Cover {
    pub(super) fn new(groups: &[Group], name: &Name, from_level: u8) -> Self {
        let is_own = |group: &&Group| group.name == *name && !group.is_stand_in;
        let instances = || groups.iter().filter(is_own).flat_map(|group| &group.instances);
        let [low, high] = bounding_box(instances().map(|instance| instance.position));
        let group = groups.iter().position(|group| is_own(&group)).expect("it has instances");
        // About four instances to a square.
        let spacing = ((high - low).xz().element_product() / instances().count() as f32).sqrt();
        let side =
            2.0 * spacing.max(groups[group].model.bounds.radius * groups[group].mean_scale());
        let mut densities = HashMap::new();
        for instance in instances() {
            for (corner, share) in corners(instance.position.xz() / side) {
                *densities.entry(corner).or_default() += share * (instance.scale / side).powi(2);
            }
        }
        Self { group, from_level, scale: groups[group].mean_scale(), side, densities }
    }

    /// Whether enough of the ground's vertices lie among the instances to show where those are.
    pub(super) fn is_resolved_by(&self, terrain: &Terrain) -> bool {
        const FEWEST: usize = 25;
        let among = terrain.model.levels[0].positions().filter(|at| self.density(*at) > 0.0);
        among.take(FEWEST).count() >= FEWEST.min(self.densities.len() / 4)
    }

    pub fn density(&self, at: Vec3) -> f32 {
        corners(at.xz() / self.side)
            .map(|(corner, share)| share * self.densities.get(&corner).unwrap_or(&0.0))
            .iter()
            .sum()
    }
}

/// The corners around a point of a grid, with their bilinear shares.
fn corners(at: Vec2) -> [(IVec2, f32); 4] {
    [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE].map(|step| {
        let corner = at.floor().as_ivec2() + step;
        (corner, (1.0 - (at - corner.as_vec2()).abs()).element_product())
    })
}

impl Scene {
    /// For each cover, the distance at which an instance of its mean size is no longer drawn.
    pub(super) fn cover_distances(&self, view: &View) -> Option<[f32; MOST_GROUND_COLORS]> {
        let distance = |Cover { group, from_level, scale, .. }: &Cover| {
            let group = &self.groups[*group];
            group.levels.distance_of(*from_level, group.model.bounds.height() * scale, view)
        };
        self.covers.first()?;
        Some(std::array::from_fn(|at| self.covers.get(at).map_or(f32::MAX, distance)))
    }
}
