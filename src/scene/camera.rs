//! Where the camera is at each moment, and what it sees.

use glam::camera::rh::{proj::directx, view};
use glam::{DVec3, Mat4, Vec3, dvec3};

use crate::experiment::{Camera, CameraKey};

#[derive(Clone, Debug)]
pub struct CameraPath {
    camera: Camera,
    origin: DVec3,
}

/// The camera of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    pub eye: Vec3,
    /// Depth is reversed: 1 at the near plane and 0 at infinity.
    pub clip_from_world: Mat4,
    /// How much of the world the picture's height spans, one unit from the eye.
    pub span: f32,
}

impl View {
    /// Of a perspective view.
    pub fn forward(&self) -> Vec3 {
        self.clip_from_world.row(3).truncate()
    }
}

impl CameraPath {
    /// `camera` is resolved.
    pub fn new(camera: &Camera) -> Self {
        Self { camera: camera.clone(), origin: DVec3::ZERO }
    }

    /// The same path, in a scene whose positions are measured from `origin`.
    pub fn measured_from(self, origin: DVec3) -> Self {
        Self { origin, ..self }
    }

    pub fn view(&self, seconds: f64, aspect: f32) -> View {
        let (eye, target, fov) = self.pose(seconds);
        let forward = (target - eye).as_vec3().normalize_or(Vec3::NEG_Z);
        let up = if forward.cross(Vec3::Y).length() < 1e-6 { Vec3::NEG_Z } else { Vec3::Y };
        let (eye, fov) = (eye.as_vec3(), fov.to_radians() as f32);
        let clip_from_view = directx::perspective_infinite_reverse(
            fov,
            aspect,
            self.camera.near.expect("resolved") as f32,
        );
        View {
            eye,
            clip_from_world: clip_from_view * view::look_to_mat4(eye, forward, up),
            span: 2.0 * libm::tanf(fov / 2.0),
        }
    }

    /// Eye, target and field of view.
    pub fn pose(&self, seconds: f64) -> (DVec3, DVec3, f64) {
        let (eye, target, fov) = self.written_pose(seconds);
        (eye - self.origin, target - self.origin, fov)
    }

    fn written_pose(&self, seconds: f64) -> (DVec3, DVec3, f64) {
        let camera = &self.camera;
        if let Some(keys) = &camera.keys {
            return between_keys(keys, seconds);
        }
        let target = DVec3::from(camera.target.expect("resolved"));
        let eye = match camera.orbit() {
            Some(orbit) => {
                let (sin, cos) = libm::sincos((orbit.start + orbit.speed * seconds).to_radians());
                let (radius, height) = orbit.radius.zip(orbit.height).expect("resolved");
                dvec3(target.x + radius * sin, height, target.z + radius * cos)
            }
            None => camera.eye.expect("resolved").into(),
        };
        (eye, target, camera.fov)
    }
}

/// Straight lines from key to key, holding the first and the last.
fn between_keys(keys: &[CameraKey], seconds: f64) -> (DVec3, DVec3, f64) {
    let next = keys.partition_point(|key| key.time <= seconds);
    let (from, to) = (&keys[next.saturating_sub(1)], &keys[next.min(keys.len() - 1)]);
    let share =
        if to.time > from.time { (seconds - from.time) / (to.time - from.time) } else { 0.0 };
    let [(eye, target, fov), (next_eye, next_target, next_fov)] = [from, to].map(|key| {
        let (target, fov) = key.target.zip(key.fov).expect("resolved");
        (DVec3::from(key.eye), DVec3::from(target), fov)
    });
    (eye.lerp(next_eye, share), target.lerp(next_target, share), fov + (next_fov - fov) * share)
}
