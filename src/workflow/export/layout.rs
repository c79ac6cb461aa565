//! `scene.json` and the atlases' layout files. docs/tuning.md explains their fields.

use std::collections::BTreeSet;

use glam::{DVec3, Vec2, Vec3, Vec4};
use serde::Serialize;

use crate::experiment::{self, CameraPose, Culling, FRAME_RATE, Name, Render, SceneSpec, Wind};
use crate::scene::{Impostor, Scene, TO_SUN};

pub const FORMAT: &str = "harness-export 1";

#[derive(Serialize)]
pub struct Index {
    format: &'static str,
    variant: Name,
    render: Render,
    /// What an engine must be able to do, beyond meshes and their levels, to draw it as we do.
    features: BTreeSet<&'static str>,
    /// What cameras, placements and the ground are measured from, in the experiment's coordinates.
    origin: DVec3,
    near: f64,
    /// One for each frame of the timeline.
    cameras: Vec<Camera>,
    to_sun: Vec3,
    pub ground: Option<&'static str>,
    pub groups: Vec<Group>,
    pub files: Vec<String>,
}

impl Index {
    pub fn new(variant: &Name, spec: &SceneSpec, scene: &Scene) -> Self {
        let cameras = (0..scene.frames).map(|frame| {
            let CameraPose { eye, target, fov } = scene.camera.pose(f64::from(frame) / FRAME_RATE);
            Camera { eye: eye.as_vec3(), target: target.as_vec3(), fov }
        });
        Self {
            format: FORMAT,
            variant: variant.clone(),
            render: spec.render.clone(),
            features: features(scene),
            origin: scene.camera.origin,
            near: spec.near,
            cameras: cameras.collect(),
            to_sun: TO_SUN,
            ground: None,
            groups: Vec::new(),
            files: Vec::new(),
        }
    }
}

fn features(scene: &Scene) -> BTreeSet<&'static str> {
    let of_scene = [
        ("shadows", scene.shadows.is_some()),
        ("msaa", scene.sampling.count > 1),
        ("ground-color", !scene.ground_colors.is_empty()),
    ];
    let of_groups = scene.groups.iter().flat_map(|group| {
        let (cards, crowd) = (group.impostor.as_ref(), group.crowd());
        [
            ("azimuth-cards", cards.is_some_and(|cards| !cards.is_relit())),
            ("octahedral-cards", cards.is_some_and(Impostor::is_relit)),
            ("patches", group.is_patch_cards()),
            ("triangle-culling", group.culling == Culling::Aggressive),
            ("fades", group.fade > 0),
            ("wind", group.wind.is_some()),
            ("clips", crowd.is_some()),
            ("morph-targets", group.morphs()),
            ("travel", crowd.iter().flat_map(|of| &of.clips).any(|clip| clip.gait.travels())),
            ("animation-lod", crowd.iter().flat_map(|of| &of.intervals).any(|frames| *frames > 1)),
        ]
    });
    let all = of_scene.into_iter().chain(of_groups);
    all.filter(|(_, is_used)| *is_used).map(|(name, _)| name).collect()
}

#[derive(Serialize)]
struct Camera {
    eye: Vec3,
    target: Vec3,
    fov: f64,
}

#[derive(Serialize)]
pub struct Group {
    pub name: Name,
    pub model: String,
    pub instances: String,
    pub placements: String,
    pub atlas: Option<String>,
    /// The point of the user's own model, and of `GROUP.source.glb`, that stands on a placement.
    pub pivot: DVec3,
    pub is_skinned: bool,
    pub culling: bool,
    /// Of the sphere about the middle that holds an instance at rest.
    pub radius: f32,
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
    /// Column by column. Views are chosen, and outlines lie, in the card's space, in which a flat or
    /// tall model is about round.
    pub model_from_card: [f32; 9],
    pub texels_per_unit: f32,
    pub outlines: Vec<Vec<Vec2>>,
    pub views: Vec<View>,
}

#[derive(Serialize)]
pub struct View {
    pub direction: Vec3,
    pub cell_from_model: [Vec4; 3],
}
