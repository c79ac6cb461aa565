//! `builtin:conifer`: a capped trunk and six capped cones, six units high.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2, vec3};

use super::{Mesh, Model, Vertex};

/// Segments around the tree, and rows up each cone. They give 640, 96 and 48 triangles.
const LEVELS: [(u32, u32); 3] = [(16, 3), (6, 1), (3, 1)];
const CONES: u32 = 6;
const BARK: Vec3 = vec3(0.16, 0.085, 0.04);
const LOW_NEEDLES: Vec3 = vec3(0.025, 0.13, 0.045);
const HIGH_NEEDLES: Vec3 = vec3(0.09, 0.28, 0.07);

pub fn model() -> Model {
    Model::new(LEVELS.iter().map(|&(segments, rows)| level(segments, rows)).collect())
}

fn level(segments: u32, rows: u32) -> Mesh {
    let mut lathe = Lathe { mesh: Mesh::default(), segments };
    // From the top down, since a camera above the tree then meets the nearer cones first.
    for cone in (0..CONES).rev() {
        let rise = cone as f32 / (CONES - 1) as f32;
        let rim = vec2(1.5 - rise, 1.1 + 3.5 * rise);
        let tip = vec2(0.0, rim.y + 1.9 - 0.5 * rise);
        let color = LOW_NEEDLES.lerp(HIGH_NEEDLES, rise);
        lathe.turn(rim, tip, rows, color);
        lathe.turn(vec2(0.0, rim.y), rim, 1, color);
    }
    let (foot, neck) = (vec2(0.2, 0.0), vec2(0.14, 1.6));
    lathe.turn(foot, neck, 1, BARK);
    lathe.turn(neck, vec2(0.0, neck.y), 1, BARK);
    lathe.turn(Vec2::ZERO, foot, 1, BARK);
    lathe.mesh.optimized()
}

struct Lathe {
    mesh: Mesh,
    segments: u32,
}

impl Lathe {
    /// Turns the line between two (radius, height) points about the y axis. The surface faces
    /// to the right of the line.
    fn turn(&mut self, from: Vec2, to: Vec2, rows: u32, color: Vec3) {
        let normal = -(to - from).normalize().perp();
        let mut below = self.ring(from, normal, color);
        for row in 1..=rows {
            let above = self.ring(from.lerp(to, row as f32 / rows as f32), normal, color);
            for here in 0..below.len() {
                let next = (here + 1) % below.len();
                let halves = [
                    [below[here], below[next], above[next]],
                    [below[here], above[next], above[here]],
                ];
                let solid = halves.into_iter().filter(|[a, b, c]| a != b && b != c);
                self.mesh.indices.extend(solid.flatten());
            }
            below = above;
        }
    }

    /// The index of each segment's vertex. A ring on the axis is one vertex.
    fn ring(&mut self, point: Vec2, normal: Vec2, color: Vec3) -> Vec<u32> {
        let first = self.mesh.vertices.len() as u32;
        if point.x == 0.0 {
            let normal = Vec3::Y * normal.y.signum();
            self.mesh.vertices.push(Vertex { position: Vec3::Y * point.y, normal, color });
            return vec![first; self.segments as usize];
        }
        for segment in 0..self.segments {
            let (sin, cos) = libm::sincosf(TAU * segment as f32 / self.segments as f32);
            let turned = |flat: Vec2| vec3(flat.x * sin, flat.y, flat.x * cos);
            self.mesh.vertices.push(Vertex {
                position: turned(point),
                normal: turned(normal),
                color,
            });
        }
        (first..first + self.segments).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_have_the_study_s_triangle_counts() {
        let counts: Vec<_> = model().levels.iter().map(Mesh::triangle_count).collect();
        assert_eq!(counts, [640, 96, 48]);
    }

    #[test]
    fn every_triangle_faces_the_way_of_its_normals() {
        for mesh in model().levels {
            for ([a, b, c], corners) in mesh.triangles().zip(mesh.indices.chunks(3)) {
                let normal: Vec3 = corners.iter().map(|&i| mesh.vertices[i as usize].normal).sum();
                assert!((b - a).cross(c - a).dot(normal) > 0.0);
            }
        }
    }

    #[test]
    fn vertices_are_shaded_about_once() {
        let mesh = &model().levels[0];
        let cache = meshopt::analyze_vertex_cache(&mesh.indices, mesh.vertices.len(), 16, 0, 0);
        assert!(cache.atvr < 1.3, "{}", cache.atvr);
    }
}
