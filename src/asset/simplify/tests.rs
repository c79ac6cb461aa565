use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3};

use super::*;
use crate::asset::Vertex;
use crate::asset::mesh::area_normal;
use crate::random_stream;

/// A surface over the unit square, with each cell's corners as vertices of their own.
pub fn patches(columns: u32, rows: u32, point: impl Fn(f32, f32) -> Vec3) -> Mesh {
    let mut mesh = Mesh::default();
    for (column, row) in (0..columns).flat_map(|column| (0..rows).map(move |row| (column, row))) {
        let corners = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(x, y)| {
            point(((column + x) % columns) as f32 / columns as f32, (row + y) as f32 / rows as f32)
        });
        let normal = (area_normal([corners[0], corners[1], corners[2]])
            + area_normal([corners[0], corners[2], corners[3]]))
        .normalize();
        mesh.add_quad(corners.map(|corner| Vertex::new(corner, normal, Vec3::ONE)));
    }
    mesh
}

pub fn flat_shaded_sphere() -> Mesh {
    patches(64, 32, |u, v| {
        let radius = (PI * v).sin().max(0.0);
        vec3((TAU * u).sin() * radius, -(PI * v).cos(), (TAU * u).cos() * radius)
    })
}

fn reduce(mesh: &Mesh, ratio: f64) -> (Mesh, LevelReport) {
    let Simplified { surfaces, report } =
        super::levels(&[Surface::rigid(mesh, &Material::default())], &[ratio]).remove(0);
    (surfaces.unwrap().remove(0).mesh, report)
}

#[test]
fn an_unwelded_flat_shaded_sphere_simplifies() {
    for ratio in [0.5, 0.2, 0.05] {
        let (mesh, report) = reduce(&flat_shaded_sphere(), ratio);
        assert!((report.reached / ratio - 1.0).abs() <= 0.02 && report.error < 0.03, "{report}");
        assert!(mesh.vertices.iter().all(|vertex| (vertex.position.length() - 1.0).abs() < 0.06));
    }
}

/// How many cells of a 200×200 grid over ±1.5 are covered, seen along z.
fn silhouette(mesh: &Mesh) -> f32 {
    let cell =
        |at: usize| vec3((at % 200) as f32, (at / 200) as f32, 0.0) * 0.015 - vec3(1.5, 1.5, 0.0);
    let covers = |[a, b, c]: [Vec3; 3], point| {
        let sides =
            [(a, b), (b, c), (c, a)].map(|(from, to)| area_normal([from, to, point]).z > 0.0);
        sides == [true; 3] || sides == [false; 3]
    };
    (0..40_000).filter(|at| mesh.triangles().any(|triangle| covers(triangle, cell(*at)))).count()
        as f32
}

#[test]
fn loose_leaves_keep_their_silhouette_whether_sparse_or_dense() {
    for half in [0.015, 0.06] {
        let mut random = random_stream(1, "leaves");
        let mut point = || vec3(random() as f32, random() as f32, random() as f32) * 2.0 - 1.0;
        let mut crown = Mesh::default();
        for _ in 0..2000 {
            let (center, facing) = (point(), point().normalize());
            let (right, up) = facing.any_orthonormal_pair();
            crown.add_quad(
                [-right - up, right - up, right + up, up - right]
                    .map(|corner| Vertex::new(center + corner * half, facing, Vec3::ONE)),
            );
        }
        let (thinned, report) = reduce(&crown, 0.2);
        let kept = silhouette(&thinned) / silhouette(&crown);
        assert!(report.triangles == 800 && (kept - 1.0).abs() < 0.1, "{kept} at {half}: {report}");
    }
}

#[test]
fn a_level_that_will_not_shrink_is_dropped_with_the_reason() {
    let mut quad = Mesh::default();
    quad.add_quad(
        [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y]
            .map(|corner| Vertex::new(corner, Vec3::Z, Vec3::ONE)),
    );
    let level = super::levels(&[Surface::rigid(&quad, &Material::default())], &[0.2]).remove(0);
    assert!(level.surfaces.is_none() && level.report.to_string().contains("will not shrink"));
}

#[test]
fn no_crack_opens_between_two_materials() {
    let sphere = flat_shaded_sphere();
    let halves: Vec<Mesh> = sphere
        .indices
        .chunks(sphere.indices.len() / 2)
        .map(|indices| Mesh { indices: indices.into(), ..sphere.clone() }.optimized())
        .collect();
    let surfaces: Vec<_> =
        halves.iter().map(|half| Surface::rigid(half, &Material::default())).collect();
    let reduced = super::levels(&surfaces, &[0.1]).remove(0).surfaces.unwrap();
    // The area normals of a closed surface cancel, and those of each half do not.
    let sums: Vec<Vec3> =
        reduced.iter().map(|half| half.mesh.triangles().map(area_normal).sum()).collect();
    assert!((sums[0] + sums[1]).length() < 1e-3 && sums[0].length() > 5.0, "{sums:?}");
}
