//! What changes from frame to frame.

use std::sync::Arc;

use bevy::prelude::*;
use harness_bevy::Frame;

use crate::export::{Export, Row};
use crate::lambert::Lambert;

/// In near planes.
const FAR: f32 = 1e5;

pub type Part = (Mesh3d, MeshMaterial3d<Lambert>);

#[derive(Component, Clone)]
pub struct Instance {
    pub group: usize,
    pub row: Row,
    pub level: usize,
}

/// Those of each level. An entity draws the one in its [`Slot`].
#[derive(Component, Clone)]
pub struct Parts(pub Arc<[Vec<Part>]>);

#[derive(Component)]
pub struct Slot(pub usize);

/// A node of a body, which is shown at that level.
#[derive(Component)]
pub struct OnlyAt(pub usize);

#[derive(Component, Clone, Copy)]
pub struct Clock {
    pub clip: AnimationNodeIndex,
    /// The clip's length.
    pub seconds: f32,
    pub row: Row,
}

#[derive(Component)]
pub struct Sky;

pub fn choose_levels(export: Res<Export>, frame: Res<Frame>, instances: Query<&mut Instance>) {
    let shot = &export.cameras[frame.0 as usize];
    for mut instance in instances {
        let previous = if frame.0 == 0 { 0 } else { instance.level };
        let level = export.groups[instance.group].level_of(&instance.row, shot, previous);
        if level != instance.level {
            instance.level = level;
        }
    }
}

type Switched<'a> =
    (Entity, &'a Instance, Option<(&'a Parts, &'a Slot)>, Option<&'a OnlyAt>, &'a mut Visibility);

pub fn show_levels(mut commands: Commands, switched: Query<Switched, Changed<Instance>>) {
    for (entity, instance, slot, only_at, mut visibility) in switched {
        let part = slot.and_then(|(parts, slot)| parts.0[instance.level].get(slot.0));
        let is_shown = part.is_some() || only_at.is_some_and(|only| only.0 == instance.level);
        visibility.set_if_neq(if is_shown { Visibility::Inherited } else { Visibility::Hidden });
        if let Some(part) = part {
            commands.entity(entity).insert(part.clone());
        }
    }
}

pub fn move_camera(
    export: Res<Export>,
    frame: Res<Frame>,
    camera: Single<(&mut Transform, &mut Projection), Without<Sky>>,
    mut sky: Single<&mut Transform, With<Sky>>,
) {
    let (shot, (mut transform, mut projection)) =
        (&export.cameras[frame.0 as usize], camera.into_inner());
    *transform =
        Transform::from_translation(shot.eye.into()).looking_at(shot.target.into(), Vec3::Y);
    if let Projection::Perspective(lens) = &mut *projection {
        (lens.fov, lens.near, lens.far) = (shot.fov.to_radians(), export.near, export.near * FAR);
        lens.near_clip_plane = Vec4::new(0.0, 0.0, -1.0, -export.near);
        let half = lens.far * (lens.fov / 2.0).tan();
        **sky = Transform::from_xyz(0.0, 0.0, -lens.far).with_scale(Vec3::new(
            half * lens.aspect_ratio,
            half,
            1.0,
        ));
    }
}

pub fn set_clocks(frame: Res<Frame>, players: Query<(&Clock, &mut AnimationPlayer)>) {
    for (&Clock { clip, seconds, row }, mut player) in players {
        player.play(clip).pause().set_seek_time(
            (row.start + row.speed * frame.seconds()) % seconds.max(f32::MIN_POSITIVE),
        );
    }
}
