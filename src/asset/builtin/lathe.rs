//! Surfaces of revolution.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec3};

use crate::asset::{Mesh, Vertex};

pub struct Lathe {
    pub mesh: Mesh,
    pub segments: u32,
}

impl Lathe {
    /// Turns the line between two (radius, height) points about the y axis. The surface faces
    /// to the right of the line.
    pub fn turn(&mut self, from: Vec2, to: Vec2, rows: u32, color: Vec3) {
        let normal = -(to - from).normalize().perp();
        let mut below = self.ring(from, normal, color);
        for row in 1..=rows {
            let above = self.ring(from.lerp(to, row as f32 / rows as f32), normal, color);
            self.mesh.join_rings(&below, &above);
            below = above;
        }
    }

    /// The index of each segment's vertex. A ring on the axis is one vertex.
    fn ring(&mut self, point: Vec2, normal: Vec2, color: Vec3) -> Vec<u32> {
        let first = self.mesh.vertices.len() as u32;
        if point.x == 0.0 {
            let normal = Vec3::Y * normal.y.signum();
            self.mesh.vertices.push(Vertex::new(Vec3::Y * point.y, normal, color));
            return vec![first; self.segments as usize];
        }
        for segment in 0..self.segments {
            let (sin, cos) = libm::sincosf(TAU * segment as f32 / self.segments as f32);
            let turned = |flat: Vec2| vec3(flat.x * sin, flat.y, flat.x * cos);
            self.mesh.vertices.push(Vertex::new(turned(point), turned(normal), color));
        }
        (first..first + self.segments).collect()
    }
}
