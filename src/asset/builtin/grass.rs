//! `builtin:grass`: a tuft of curved blades, about 0.6 units high.

use glam::{Vec3, vec3};

use super::direction;
use crate::asset::{Level, Material, Mesh, Model, Part, Vertex};
use crate::random_stream;

/// Blades, and rows up each.
const LEVELS: [(u32, u32); 3] = [(24, 4), (12, 2), (6, 1)];
/// Of all the blades together, which is the same at every level.
const TOTAL_WIDTH: f32 = 0.8;
const ROOT: Vec3 = vec3(0.06, 0.13, 0.025);
const TIP: Vec3 = vec3(0.3, 0.42, 0.08);

pub fn model() -> Model {
    let material = Material { double_sided: true, ..Material::default() };
    Model::new(
        LEVELS.map(|(blades, rows)| Level::new([Part::new(tuft(blades, rows), material)])).into(),
        Vec::new(),
    )
}

/// A coarser level's blades are the first of a finer one's.
fn tuft(blades: u32, rows: u32) -> Mesh {
    let mut random = random_stream(0, "grass");
    let mut random = || random() as f32;
    let mut tuft = Mesh::default();
    for blade in 0..blades {
        let outwards = direction(blade as f32 * 0.381_966, 0.0);
        let (root, height, lean) =
            (outwards * 0.2 * random().sqrt(), 0.38 + 0.24 * random(), 0.08 + 0.2 * random());
        let vertex = |row: u32, side: f32| {
            let rise = row as f32 / rows as f32;
            let spine = root + Vec3::Y * height * rise + outwards * lean * rise * rise;
            let half_width = TOTAL_WIDTH / blades as f32 / 2.0 * (1.0 - rise * rise);
            let normal = (Vec3::Y * 2.0 * lean * rise - outwards * height).normalize();
            Vertex::new(
                spine + outwards.cross(Vec3::Y) * half_width * side,
                normal,
                ROOT.lerp(TIP, rise),
            )
        };
        let pairs = (0..rows).flat_map(|row| [vertex(row, -1.0), vertex(row, 1.0)]);
        let strip = (0..2 * rows - 1)
            .flat_map(|at| if at % 2 == 0 { [at, at + 1, at + 2] } else { [at, at + 2, at + 1] });
        tuft.append(&Mesh {
            vertices: pairs.chain([vertex(rows, 0.0)]).collect(),
            indices: strip.collect(),
        });
    }
    tuft
}
