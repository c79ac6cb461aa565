//! The files of an export, which docs/tuning.md describes.

use std::path::Path;

use bevy::prelude::*;
use serde::Deserialize;

#[derive(Resource, Deserialize)]
pub struct Export {
    pub features: Vec<String>,
    pub near: f32,
    pub cameras: Vec<Shot>,
    pub to_sun: [f32; 3],
    pub ground: Option<String>,
    pub groups: Vec<Group>,
}

#[derive(Deserialize)]
pub struct Shot {
    pub eye: [f32; 3],
    pub target: [f32; 3],
    pub fov: f32,
}

#[derive(Deserialize)]
pub struct Group {
    pub model: String,
    placements: String,
    pub is_skinned: bool,
    pub culling: bool,
    height: f32,
    middle: f32,
    switches_by: String,
    hysteresis: f32,
    pub levels: Vec<Level>,
    #[serde(skip)]
    pub rows: Vec<Row>,
}

#[derive(Deserialize)]
pub struct Level {
    pub node: Option<String>,
    distance: f32,
    screen_height: Option<f32>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Row {
    x: f32,
    y: f32,
    z: f32,
    yaw: f32,
    scale: f32,
    pub clip: usize,
    pub start: f32,
    pub speed: f32,
}

impl Export {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut export: Self = serde_json::from_slice(&std::fs::read(folder.join("scene.json"))?)?;
        let eye = Vec3::from(export.cameras[0].eye);
        for group in &mut export.groups {
            group.rows = csv::Reader::from_path(folder.join(&group.placements))?
                .deserialize()
                .collect::<Result<_, _>>()?;
            // Bevy does not sort what is opaque, and mostly draws it in the order of spawning.
            group.rows.sort_by_key(|row| row.transform().translation.distance(eye).to_bits());
        }
        Ok(export)
    }
}

impl Row {
    pub fn transform(&self) -> Transform {
        Transform::from_xyz(self.x, self.y, self.z)
            .with_rotation(Quat::from_rotation_y(self.yaw.to_radians()))
            .with_scale(Vec3::splat(self.scale))
    }
}

impl Group {
    pub fn level_of(&self, row: &Row, shot: &Shot, previous: usize) -> usize {
        let offset =
            Vec3::new(row.x, row.y + self.middle * row.scale, row.z) - Vec3::from(shot.eye);
        let by_distance = self.switches_by == "distance";
        let remoteness = match by_distance {
            true => offset.xz().length(),
            false => {
                offset.length() * 2.0 * (shot.fov.to_radians() / 2.0).tan()
                    / (self.height * row.scale)
            }
        };
        let start = |level: &Level| {
            level.screen_height.filter(|_| !by_distance).map_or(level.distance, f32::recip)
        };
        let passed =
            |value: f32| self.levels[1..].iter().filter(|level| value >= start(level)).count();
        previous.min(passed(remoteness * self.hysteresis)).max(passed(remoteness))
    }
}
