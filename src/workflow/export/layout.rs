//! `scene.json` and the atlases' layout files. docs/tuning.md explains their fields.

use glam::{Vec2, Vec3, Vec4};
use serde::Serialize;

use crate::experiment::{self, Camera, Name, Render, Settings, Wind};
use crate::scene::{Scene, TO_SUN};

pub const FORMAT: &str = "harness-export 1";

#[derive(Serialize)]
pub struct Layout {
    format: &'static str,
    variant: Name,
    render: Render,
    camera: Camera,
    /// The camera of frame 0, which an orbit or keys may move on from.
    eye: Vec3,
    to_sun: Vec3,
    ground: Option<String>,
    groups: Vec<Group>,
    files: Vec<String>,
}

impl Layout {
    pub fn new(
        variant: &Name,
        settings: &Settings,
        scene: &Scene,
        ground: Option<String>,
        groups: Vec<Group>,
        files: Vec<String>,
    ) -> Self {
        let Settings { render, camera, .. } = settings.clone();
        Self {
            format: FORMAT,
            variant: variant.clone(),
            render,
            camera,
            eye: scene.view(0).eye,
            to_sun: TO_SUN,
            ground,
            groups,
            files,
        }
    }
}

#[derive(Serialize)]
pub struct Group {
    pub name: Name,
    pub model: String,
    pub instances: String,
    pub placements: String,
    pub atlas: Option<String>,
    pub is_skinned: bool,
    /// Of the model, and of its middle.
    pub height: f32,
    pub middle: f32,
    /// Which of a level's two starts the variant goes by: `distance` or `screen_height`.
    pub switches_by: &'static str,
    pub hysteresis: f64,
    pub fade_seconds: f64,
    pub wind: Option<Wind>,
    pub levels: Vec<Level>,
}

#[derive(Serialize)]
pub struct Level {
    /// In the group's model. `None` where nothing is drawn.
    pub node: Option<String>,
    pub is_card: bool,
    pub triangles: usize,
    /// Where it starts, for an instance of the group's mean scale under the camera of frame 0.
    pub distance: f32,
    /// `None` for the first, which has no upper end.
    pub screen_height: Option<f32>,
}

#[derive(Serialize)]
pub struct Atlas {
    pub layout: experiment::Layout,
    pub colors: String,
    pub shapes: Option<String>,
    pub columns: u32,
    pub rows: u32,
    pub cell: u32,
    pub blend: bool,
    pub depth: bool,
    pub filter: bool,
    pub center: Vec3,
    pub radius: f32,
    pub outlines: Vec<Vec<Vec2>>,
    pub views: Vec<View>,
}

#[derive(Serialize)]
pub struct View {
    pub direction: Vec3,
    pub cell_from_model: [Vec4; 3],
}
