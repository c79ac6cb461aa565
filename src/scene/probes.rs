//! Scenes whose camera is put where a fault would show, in case the user's path never is.

use glam::{Quat, Vec3, dvec3};

use super::camera::Camera;
use super::{Group, GroupKind, Instance, Player, Scene};
use crate::experiment::{CameraPath, CameraPose, DEFAULT_FOV, FRAME_RATE};

/// A wobbling camera swings by this share to each side of a threshold, for this many frames.
const WOBBLE: f64 = 0.004;
const WOBBLES: u32 = 12;

/// Copies whose camera has the nearest instance half in view in the last frame, where bounds that
/// are too tight lose it: at the left edge and at the right, for each group that is culled.
pub fn at_edges(scene: &Scene) -> impl Iterator<Item = Scene> {
    let mut player = Player::new(scene);
    let eye = player.list_at(scene, scene.frames - 1).view.eye;
    let mut cameras = Vec::new();
    for (index, group) in scene.groups.iter().enumerate() {
        let distance = |instance: &&Instance| instance.position.distance(eye);
        let instances = player.instances(scene, index).iter();
        let nearest = instances.min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(instance) = nearest.filter(|_| group.culling.is_on()) else { continue };
        let outwards = (eye - instance.position).with_y(0.0).normalize_or(Vec3::Z);
        let radius = group.radius * instance.scale;
        let from = instance.middle(group.bounds()) + outwards * 4.0 * radius;
        let to_edge =
            libm::atanf(libm::tanf(DEFAULT_FOV.to_radians() as f32 / 2.0) * scene.aspect());
        // Level with the instance, and turned until its middle is just outside the picture.
        for turn in [-1.01, 1.01].map(|side| Quat::from_rotation_y(side * to_edge)) {
            let target = from + turn * -outwards * radius;
            cameras.push(Camera::still(from, target, f64::from(radius) / 10.0));
        }
    }
    cameras.into_iter().map(|camera| Scene { camera, ..scene.clone() })
}

/// For each threshold of a group, a scene of one of its instances and a camera that wobbles about it.
pub(super) fn at_thresholds(size: [u32; 2], group: &Group) -> impl Iterator<Item = Scene> {
    let instances = vec![Instance::AT_ORIGIN];
    let alone = Group { kind: GroupKind::Static, instances, fade: 0, ..group.clone() };
    let middle = Instance::AT_ORIGIN.middle(group.model.bounds);
    let view = Camera::still(Vec3::Z, Vec3::ZERO, 0.1).view(0.0, 1.0);
    (1..=group.levels.coarsest()).map(move |level| {
        let distance = group.levels.distance_of(level, group.model.bounds.height(), &view);
        let sides = [1.0 - WOBBLE, 1.0 + WOBBLE].into_iter().cycle();
        let keys = (0..WOBBLES).zip(sides).map(|(frame, side)| {
            let eye = dvec3(0.0, middle.y.into(), side * f64::from(distance));
            let pose = CameraPose { eye, target: middle.into(), fov: DEFAULT_FOV };
            (f64::from(frame) / FRAME_RATE, pose)
        });
        let camera = Camera::new(CameraPath::Keys(keys.collect()), 0.1);
        Scene::bare(size, WOBBLES, camera, vec![alone.clone()])
    })
}
