//! Where the camera is at each moment, and what it sees.

use glam::camera::rh::{proj::directx, view};
use glam::{DVec3, Mat4, Vec3, dvec3};

use crate::experiment::{CameraPath, CameraPose, DEFAULT_FOV, SceneSpec};

#[derive(Clone, Debug)]
pub struct Camera {
    path: CameraPath,
    near: f64,
    /// What all positions of the scene are measured from, in the experiment's coordinates.
    /// They have 32 bits, which at 400,000 are 0.03 apart, so it is near what the camera sees.
    pub origin: DVec3,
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
    pub(super) fn forward(&self) -> Vec3 {
        self.clip_from_world.row(3).truncate()
    }
}

impl Camera {
    pub(super) fn new(path: CameraPath, near: f64) -> Self {
        Self { path, near, origin: DVec3::ZERO }
    }

    pub(super) fn still(eye: Vec3, target: Vec3, near: f64) -> Self {
        let pose = CameraPose { eye: eye.into(), target: target.into(), fov: DEFAULT_FOV };
        Self::new(CameraPath::Still(pose), near)
    }

    pub(super) fn of_scene(spec: &SceneSpec) -> Self {
        // Up to these, positions are 0.00003 and 0.002 apart.
        const NEAR: f64 = 512.0;
        const FAR: f64 = 32_768.0;
        let mut camera = Self::new(spec.camera.clone(), spec.near);
        let CameraPose { eye, target, .. } = camera.pose(0.0);
        if eye.distance(spec.origin) > FAR && target.distance(spec.origin) > FAR {
            camera.origin = (target / 1000.0).round() * 1000.0;
        } else if spec.origin.length() > NEAR {
            camera.origin = spec.origin;
        }
        camera
    }

    pub(super) fn view(&self, seconds: f64, aspect: f32) -> View {
        let CameraPose { eye, target, fov } = self.pose(seconds);
        let forward = (target - eye).as_vec3().normalize_or(Vec3::NEG_Z);
        let up = if forward.cross(Vec3::Y).length() < 1e-6 { Vec3::NEG_Z } else { Vec3::Y };
        let (eye, fov) = (eye.as_vec3(), fov.to_radians() as f32);
        let clip_from_view = directx::perspective_infinite_reverse(fov, aspect, self.near as f32);
        let clip_from_world = clip_from_view * view::look_to_mat4(eye, forward, up);
        View { eye, clip_from_world, span: 2.0 * libm::tanf(fov / 2.0) }
    }

    pub fn pose(&self, seconds: f64) -> CameraPose {
        let CameraPose { eye, target, fov } = match self.path {
            CameraPath::Still(pose) => pose,
            CameraPath::Orbit { target, fov, radius, height, speed, start } => {
                let (sin, cos) = libm::sincos((start + speed * seconds).to_radians());
                let eye = dvec3(target.x + radius * sin, height, target.z + radius * cos);
                CameraPose { eye, target, fov }
            }
            CameraPath::Keys(ref keys) => between_keys(keys, seconds),
        };
        CameraPose { eye: eye - self.origin, target: target - self.origin, fov }
    }
}

/// Straight lines from key to key, holding the first and the last.
fn between_keys(keys: &[(f64, CameraPose)], seconds: f64) -> CameraPose {
    let next = keys.partition_point(|(time, _)| *time <= seconds);
    let ((start, from), (end, to)) = (keys[next.saturating_sub(1)], keys[next.min(keys.len() - 1)]);
    let share = if end > start { (seconds - start) / (end - start) } else { 0.0 };
    let (eye, target) = (from.eye.lerp(to.eye, share), from.target.lerp(to.target, share));
    CameraPose { eye, target, fov: from.fov + (to.fov - from.fov) * share }
}
