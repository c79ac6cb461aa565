//! One model alone: for baking impostors and for checking them.

use glam::camera::rh::proj::directx;

use super::{CameraPath, Culling, Group, Impostor, Instance, Scene, View};
use crate::experiment::Camera;

/// A square scene of `side` pixels that holds nothing but one instance of `group`, at rest.
pub fn scene(group: &Group, side: u32, sky: bool) -> Scene {
    let alone = Group {
        model: if group.model.rig.is_some() {
            group.model.at_rest().into()
        } else {
            group.model.clone()
        },
        instances: vec![Instance::AT_ORIGIN],
        culling: Culling::Off,
        cells: Vec::new(),
        sifts: false,
        crowd: None,
        judges: None,
        wind: None,
        fade: 0,
        ..group.clone()
    };
    let camera = CameraPath::new(&Camera {
        eye: Some([0.0, 0.0, 1.0]),
        target: Some([0.0; 3]),
        near: Some(0.1),
        ..Camera::default()
    });
    Scene { sky, ..Scene::of([side; 2], 1, camera, vec![alone]) }
}

/// A view from the side through a long lens, which shares no projection with baking. It is not the
/// first, so that views in the wrong order would show, unless the model is flat and that one shows its face.
pub fn checking_view(impostor: &Impostor) -> View {
    const SPAN: f32 = 0.01;
    let index = if impostor.is_stretched() {
        impostor.front_view()
    } else if impostor.is_relit() {
        let off_the_mark = |index: &u32| ((impostor.direction(*index).y - 0.3).abs() * 1e4) as u32;
        (1..impostor.view_count()).min_by_key(off_the_mark).unwrap_or(0)
    } else {
        impostor.views / 4
    };
    let distance = impostor.bounds.height().max(2.0 * impostor.bounds.radius) / SPAN;
    let (eye, view_from_world) = impostor.look(impostor.direction(index), distance);
    let clip_from_view = directx::perspective_infinite_reverse(SPAN, 1.0, distance / 2.0);
    View { eye, clip_from_world: clip_from_view * view_from_world, span: SPAN }
}
