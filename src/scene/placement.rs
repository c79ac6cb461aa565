//! Where instances stand.

use std::f64::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, dvec2, vec2, vec3};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use sha2::{Digest, Sha256};

use super::Terrain;
use crate::experiment::{Anchor, Group, Name};

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Instance {
    pub position: Vec3,
    pub scale: f32,
    /// Sine and cosine of the turn about +y.
    pub yaw: Vec2,
}

impl Instance {
    pub const AT_ORIGIN: Self = Self { position: Vec3::ZERO, scale: 1.0, yaw: Vec2::Y };
}

/// Numbers in [0, 1) that depend on `seed` and `purpose` alone, on every system and in every
/// release. Each purpose has its own stream, so a new group moves no other.
pub fn random_stream(seed: u64, purpose: &str) -> impl FnMut() -> f64 + use<> {
    let key = Sha256::new().chain_update(seed.to_le_bytes()).chain_update(purpose).finalize();
    let mut generator = ChaCha8Rng::from_seed(key.into());
    move || (generator.next_u64() >> 11) as f64 / (1u64 << 53) as f64
}

/// Fills a centred square grid row by row.
pub fn on_grid(seed: u64, name: &Name, group: &Group, terrain: Option<&Terrain>) -> Vec<Instance> {
    let mut random = random_stream(seed, &format!("placement {name}"));
    let columns = group.columns();
    let center = dvec2((columns - 1).into(), (group.count.div_ceil(columns) - 1).into()) / 2.0;
    let jitter = group.jitter.expect("resolved");
    let [least, most] = group.scale;
    let place = |index: u32| {
        let cell = dvec2((index % columns).into(), (index / columns).into()) - center;
        let at =
            (cell * group.spacing + (dvec2(random(), random()) * 2.0 - 1.0) * jitter).as_vec2();
        let ground = terrain.map_or(0.0, |terrain| match group.anchor {
            Anchor::Mesh => terrain.mesh_height(at.as_dvec2()),
            Anchor::Formula => terrain.formula_height(at.as_dvec2()),
        });
        let scale = least + (most - least) * random();
        let (sin, cos) = libm::sincos(TAU * random());
        Instance {
            position: vec3(at.x, (ground - group.sink) as f32, at.y),
            scale: scale as f32,
            yaw: vec2(sin as f32, cos as f32),
        }
    };
    (0..group.count).map(place).collect()
}
