//! How far one surface is from another.

use std::time::Duration;

use glam::{Vec3, Vec3A};
use obvhs::aabb::Aabb;
use obvhs::bvh2::builder::build_bvh2_from_tris;
use obvhs::triangle::Triangle;

use super::mesh::area_normal;

const SAMPLED_TRIANGLES: usize = 4096;

/// A corner and the centre of triangles spread through the list.
pub fn sample(triangles: impl Iterator<Item = [Vec3; 3]>, count: usize) -> Vec<Vec3> {
    let spread = triangles.step_by(count.div_ceil(SAMPLED_TRIANGLES).max(1)).enumerate();
    spread
        .flat_map(|(index, corners)| [corners[index % 3], corners.iter().sum::<Vec3>() / 3.0])
        .collect()
}

/// The greatest distance from any of `points` to the nearest of `triangles`.
pub fn farthest(points: &[Vec3], triangles: impl Iterator<Item = [Vec3; 3]>) -> f32 {
    let triangles: Vec<_> = triangles
        .map(|corners| corners.map(Vec3A::from))
        .map(|[v0, v1, v2]| Triangle { v0, v1, v2 })
        .collect();
    let Some(first) = triangles.first() else { return f32::INFINITY };
    let params = obvhs::BvhBuildParams::fastest_build();
    let bvh = build_bvh2_from_tris(&triangles, params, &mut Duration::default());
    let mut worst = 0.0f32;
    for &point in points {
        // A search that prunes what cannot be nearer, and ends once the point cannot be the worst.
        let mut nearest = distance(point, first);
        let mut pending = vec![0];
        while let Some(index) = pending.pop().filter(|_| nearest > worst) {
            let node = &bvh.nodes[index];
            let start = node.first_index as usize;
            if gap(point, node.aabb()) >= nearest {
                continue;
            } else if node.is_leaf() {
                for triangle in &bvh.primitive_indices[start..start + node.prim_count as usize] {
                    nearest = nearest.min(distance(point, &triangles[*triangle as usize]));
                }
            } else {
                let [left, right] = [start, start + 1];
                let gap_to = |child: usize| gap(point, bvh.nodes[child].aabb());
                // The nearer child is searched first.
                pending.extend(if gap_to(left) < gap_to(right) {
                    [right, left]
                } else {
                    [left, right]
                });
            }
        }
        worst = worst.max(nearest);
    }
    worst
}

fn gap(point: Vec3, bounds: &Aabb) -> f32 {
    point.distance(point.max(bounds.min.into()).min(bounds.max.into()))
}

fn distance(point: Vec3, triangle: &Triangle) -> f32 {
    let corners @ [a, b, c] = [triangle.v0, triangle.v1, triangle.v2].map(Vec3::from);
    let (normal, edges) = (area_normal(corners), [(a, b), (b, c), (c, a)]);
    if edges.iter().all(|(from, to)| area_normal([*from, *to, point]).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize()).abs();
    }
    let to_edge = |(from, to): (Vec3, Vec3)| {
        let along =
            (point - from).dot(to - from) / from.distance_squared(to).max(f32::MIN_POSITIVE);
        point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
    };
    edges.map(to_edge).into_iter().fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    #[test]
    fn distances_are_to_the_nearest_face_edge_or_corner() {
        let strip = || {
            (0..50).map(|x| {
                [vec3(x as f32, 0.0, 0.0), vec3(x as f32, 0.0, 1.0), vec3(x as f32 + 1.0, 0.0, 0.0)]
            })
        };
        for (point, expected) in
            [(vec3(20.2, 2.0, 0.2), 2.0), (vec3(7.5, 0.0, -3.0), 3.0), (vec3(53.0, 4.0, 0.0), 5.0)]
        {
            assert_eq!(farthest(&[Vec3::ZERO, point, Vec3::X], strip()), expected);
        }
    }
}
