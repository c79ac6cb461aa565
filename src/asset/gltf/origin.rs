//! Where in its file a model stands. One that was exported from its place in a scene, or in survey
//! coordinates, is nowhere near the file's origin.

use glam::{DMat4, DVec3, Mat4, Vec3};
use serde::Deserialize;

use super::Document;
use super::hierarchy::MeshNode;
use crate::asset::pivot::{foot, stands_about};
use crate::asset::{Level, bounding_box};

/// A ground that is further than this from the origin loses digits that placement needs.
const FAR_GROUND: f32 = 1000.0;

impl Document<'_> {
    /// The point that a model turns about and stands on. It is the origin if the model stands about
    /// that, else the origin of the node that moved it away, else the middle of its foot.
    pub(super) fn pivot(&self, finest: &Level) -> DVec3 {
        let extent = bounding_box(finest.positions());
        if stands_about(extent, Vec3::ZERO) {
            return DVec3::ZERO;
        }
        let worlds = self.exact_worlds();
        let topmost_pivot = |drawn: &MeshNode| {
            let origins =
                self.hierarchy.lineage(drawn.node).map(|node| worlds[node].w_axis.truncate());
            origins.filter(|origin| stands_about(extent, origin.as_vec3())).last()
        };
        let drawn = &self.hierarchy.levels(&self.root.nodes)[0];
        let shared = topmost_pivot(&drawn[0])
            .filter(|first| drawn.iter().all(|node| topmost_pivot(node) == Some(*first)));
        shared.unwrap_or_else(|| foot(extent).as_dvec3())
    }

    /// The point that a ground's vertices are measured from, so that they keep their digits.
    pub(super) fn ground_origin(&self, finest: &Level) -> DVec3 {
        let [low, high] = bounding_box(finest.positions());
        let is_far = Vec3::ZERO.clamp(low, high).length() > FAR_GROUND;
        if is_far { low.midpoint(high).round().as_dvec3() } else { DVec3::ZERO }
    }

    /// Each node's transform into the scene, measured from `origin`.
    pub(super) fn worlds_from(&self, origin: DVec3) -> Vec<Mat4> {
        if origin == DVec3::ZERO {
            return self.hierarchy.worlds(&self.root.nodes, |_| Mat4::IDENTITY);
        }
        let shift = DMat4::from_translation(-origin);
        self.exact_worlds().into_iter().map(|world| (shift * world).as_mat4()).collect()
    }

    fn exact_worlds(&self) -> Vec<DMat4> {
        let mut worlds = vec![DMat4::IDENTITY; self.root.nodes.len()];
        for (node, place) in self.hierarchy.placing_order() {
            let local = self.exact_transform(node).or_else(|| self.exact_transform(place));
            let above = self.hierarchy.parents[place].map(|parent| worlds[parent]);
            worlds[node] = above.unwrap_or_default() * local.unwrap_or_default();
        }
        worlds
    }

    /// With all the digits of its translation. At 4,000,000, a 32-bit number is a quarter apart
    /// from the next.
    fn exact_transform(&self, node: usize) -> Option<DMat4> {
        let mut transform = self.root.nodes[node].transform()?.as_dmat4();
        let json = &self.json["nodes"][node];
        if let Ok(matrix) = <[f64; 16]>::deserialize(&json["matrix"]) {
            transform = DMat4::from_cols_array(&matrix);
        } else if let Ok(translation) = DVec3::deserialize(&json["translation"]) {
            transform.w_axis = translation.extend(1.0);
        }
        Some(transform)
    }
}
