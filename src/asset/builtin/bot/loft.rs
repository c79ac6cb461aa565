//! Closed, skinned tubes through oval sections.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3};

use crate::asset::mesh::area_normal;
use crate::asset::rig::Influence;
use crate::asset::{Mesh, Part, Vertex};

#[derive(Clone, Copy)]
pub struct Section {
    pub center: Vec3,
    /// Across the body, and at right angles to that.
    pub radii: Vec2,
    pub bone: u16,
    /// From here to the next section.
    pub color: Vec3,
}

pub struct Loft {
    pub part: Part,
    pub detail: f32,
}

struct Ring {
    center: Vec3,
    radii: Vec2,
    color: Vec3,
    influence: Influence,
}

impl Loft {
    /// At full detail it has `segments` around, and `rows` from one section to the next.
    pub fn tube(&mut self, sections: &[Section], segments: u32, rows: u32) {
        let scaled =
            |count: u32, least: u32| ((count as f32 * self.detail).round() as u32).max(least);
        let (first, last) = (sections[0], sections[sections.len() - 1]);
        let axis = (last.center - first.center).normalize();
        let (cap_rows, segments, rows) =
            (scaled(segments / 4, 1), scaled(segments, 4), scaled(rows, 1));
        let cap = move |end: Section, way: f32, row: u32| {
            let (sin, cos) = libm::sincosf(FRAC_PI_2 * row as f32 / cap_rows as f32);
            Ring {
                center: end.center + axis * way * sin * end.radii.min_element(),
                radii: if row == cap_rows { Vec2::ZERO } else { end.radii * cos },
                color: end.color,
                influence: Influence::new([(end.bone, 1.0)]),
            }
        };
        let middle = (0..sections.len() - 1).flat_map(|span| {
            (0..rows).map(move |row| between(sections, span, row as f32 / rows as f32))
        });
        let rings = (1..=cap_rows)
            .rev()
            .map(|row| cap(first, -1.0, row))
            .chain(middle)
            .chain((0..=cap_rows).map(|row| cap(last, 1.0, row)));

        let across = Vec3::X.reject_from(axis).try_normalize().unwrap_or(Vec3::Y);
        let (mut mesh, mut below) = (Mesh::default(), Vec::new());
        for Ring { center, radii, color, influence } in rings {
            let (start, count) =
                (mesh.vertices.len() as u32, if radii == Vec2::ZERO { 1 } else { segments });
            for segment in 0..count {
                let (sin, cos) = libm::sincosf(TAU * segment as f32 / segments as f32);
                let position = center + across * cos * radii.x + axis.cross(across) * sin * radii.y;
                mesh.vertices.push(Vertex::new(position, Vec3::ZERO, color));
                self.part.influences.push(influence);
            }
            let above: Vec<u32> = (0..segments).map(|segment| start + segment % count).collect();
            mesh.join_rings(&below, &above);
            below = above;
        }
        smooth(&mut mesh);
        self.part.mesh.append(&mesh);
    }
}

/// Radii follow a Catmull–Rom spline, so that the surface has no creases.
fn between(sections: &[Section], span: usize, t: f32) -> Ring {
    let [before, from, to, after] =
        [span.saturating_sub(1), span, span + 1, (span + 2).min(sections.len() - 1)]
            .map(|at| sections[at]);
    let length = from.center.distance(to.center);
    let slope = |a: Section, b: Section| (b.radii - a.radii) / a.center.distance(b.center) * length;
    let eased = t * t * (3.0 - 2.0 * t);
    Ring {
        center: from.center.lerp(to.center, t),
        radii: from.radii.lerp(to.radii, eased)
            + (slope(before, to) * (1.0 - t) - slope(from, after) * t) * t * (1.0 - t),
        color: from.color,
        influence: Influence::new([(from.bone, 1.0 - eased), (to.bone, eased)]),
    }
}

fn smooth(mesh: &mut Mesh) {
    let normals: Vec<Vec3> = mesh.triangles().map(area_normal).collect();
    for (corners, normal) in mesh.indices.chunks(3).zip(normals) {
        corners.iter().for_each(|corner| mesh.vertices[*corner as usize].normal += normal);
    }
    mesh.vertices.iter_mut().for_each(|vertex| vertex.normal = vertex.normal.normalize());
}
