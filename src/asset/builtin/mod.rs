//! Generated models, so that experiments work with no files.

mod bot;
mod broadleaf;
mod conifer;
mod grass;
mod lathe;

use std::f32::consts::TAU;

use glam::{Vec3, vec3};

use super::Model;
use crate::experiment::Builtin;

const BARK: Vec3 = vec3(0.16, 0.085, 0.04);

pub fn model(builtin: Builtin) -> Model {
    match builtin {
        Builtin::Conifer => conifer::model(),
        Builtin::Broadleaf => broadleaf::model(),
        Builtin::Grass => grass::model(),
        Builtin::Bot => bot::model(),
    }
}

/// The unit vector that is `turns` around the y axis and has the height `y`.
fn direction(turns: f32, y: f32) -> Vec3 {
    let (sin, cos) = libm::sincosf(TAU * turns);
    let across = (1.0 - y * y).sqrt();
    vec3(sin * across, y, cos * across)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asset::Level;
    use crate::asset::mesh::area_normal;

    #[test]
    fn levels_have_the_documented_triangle_counts() {
        let counts =
            |builtin| Vec::from_iter(model(builtin).levels.iter().map(Level::triangle_count));
        assert_eq!(counts(Builtin::Conifer), [640, 96, 48]);
        assert_eq!(counts(Builtin::Broadleaf), [1120, 350, 102]);
        assert_eq!(counts(Builtin::Grass), [168, 36, 6]);
        assert_eq!(counts(Builtin::Bot), [20_348, 9800, 3596]);
    }

    #[test]
    fn every_triangle_faces_the_way_of_its_normals() {
        let levels = [Builtin::Conifer, Builtin::Broadleaf, Builtin::Grass, Builtin::Bot]
            .into_iter()
            .flat_map(|builtin| model(builtin).levels);
        for mesh in levels.flat_map(|level| level.parts).map(|part| part.mesh) {
            for (triangle, corners) in mesh.triangles().zip(mesh.indices.chunks(3)) {
                let normal: Vec3 =
                    corners.iter().map(|&index| mesh.vertices[index as usize].normal).sum();
                assert!(area_normal(triangle).dot(normal) > 0.0);
            }
        }
    }

    #[test]
    fn vertices_are_shaded_about_once() {
        let mesh = &model(Builtin::Conifer).levels[0].parts[0].mesh;
        let cache = meshopt::analyze_vertex_cache(&mesh.indices, mesh.vertices.len(), 16, 0, 0);
        assert!(cache.atvr < 1.3, "{}", cache.atvr);
    }
}
