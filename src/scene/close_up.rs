//! One model alone: for baking impostors and for checking them.

use glam::Vec3;
use glam::camera::rh::proj::directx;

use super::camera::Camera;
use super::{Group, GroupKind, Impostor, Instance, Scene, View};

/// A square scene of `side` pixels that holds nothing but one instance of `group`, at rest.
pub fn scene(group: &Group, side: u32) -> Scene {
    let instances = vec![Instance::AT_ORIGIN];
    let mut alone =
        Group { kind: GroupKind::Static, instances, wind: None, fade: 0, ..group.clone() };
    if group.model.rig.is_some() {
        alone.model = group.model.at_rest().into();
    }
    Scene::bare([side; 2], 1, Camera::still(Vec3::Z, Vec3::ZERO, 0.1), vec![alone])
}

/// One of the atlas's views, through a long lens so that it shares no projection with baking. It is a
/// flat model's front. Otherwise it is a side view other than the first, so that a wrong order shows.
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
