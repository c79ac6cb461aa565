//! One model alone, seen from the horizon: for baking impostors and for checking them.

use std::f32::consts::TAU;

use glam::camera::rh::{proj::directx, view};
use glam::{Vec3, vec3};

use super::{CameraPath, Culling, Group, Impostor, Instance, Scene, View};
use crate::experiment::Camera;

/// A square scene of `side` pixels that holds nothing but one instance of `group`.
pub fn scene(group: &Group, side: u32, sky: bool) -> Scene {
    let alone = Group {
        name: group.name.clone(),
        model: if group.model.rig.is_some() {
            group.model.at_rest().into()
        } else {
            group.model.clone()
        },
        instances: vec![Instance::AT_ORIGIN],
        culling: Culling::Off,
        levels: group.levels.clone(),
        impostor: group.impostor,
        crowd: None,
    };
    let camera = CameraPath::new(&Camera {
        eye: Some([0.0, 0.0, 1.0]),
        target: Some([0.0; 3]),
        near: Some(0.1),
        ..Camera::default()
    });
    Scene {
        size: [side; 2],
        frames: 1,
        camera,
        sky,
        shadows: None,
        terrain: None,
        groups: vec![alone],
    }
}

/// The parallel projection that fills a cell with view `index`.
pub fn baking_view(impostor: &Impostor, index: u32) -> View {
    let bounds = impostor.bounds;
    let (half_width, half_height) = (bounds.radius, bounds.height() / 2.0);
    let (eye, view_from_world) = from_horizon(impostor, index, 2.0 * half_width);
    let (near, far) = (0.0, 4.0 * half_width);
    // Far before near, since depth is reversed.
    let clip_from_view =
        directx::orthographic(-half_width, half_width, -half_height, half_height, far, near);
    View { eye, clip_from_world: clip_from_view * view_from_world, span: 0.0 }
}

/// The direction of view `index` through a long lens, which shares no projection with baking.
pub fn checking_view(impostor: &Impostor, index: u32) -> View {
    const SPAN: f32 = 0.01;
    let distance = impostor.bounds.height().max(2.0 * impostor.bounds.radius) / SPAN;
    let (eye, view_from_world) = from_horizon(impostor, index, distance);
    let clip_from_view = directx::perspective_infinite_reverse(SPAN, 1.0, distance / 2.0);
    View { eye, clip_from_world: clip_from_view * view_from_world, span: SPAN }
}

/// View 0 is from +z, and the views go on counter-clockwise seen from above.
fn from_horizon(impostor: &Impostor, index: u32, distance: f32) -> (Vec3, glam::Mat4) {
    let (sin, cos) = libm::sincosf(TAU * index as f32 / impostor.views as f32);
    let outwards = vec3(sin, 0.0, cos);
    let eye = outwards * distance + Vec3::Y * impostor.bounds.middle();
    (eye, view::look_to_mat4(eye, -outwards, Vec3::Y))
}
