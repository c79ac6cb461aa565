//! Where the sun's shadow map lies. No choice of detail moves it, so variants stay comparable.

use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec2, Vec3, Vec3Swizzles, vec3};

use super::{Group, Scene, View};
use crate::asset::{Bounds, bounding_box};
use crate::experiment::Render;

pub const TO_SUN: Vec3 = vec3(0.64, 0.6, 0.48);

#[derive(Clone, Debug)]
pub struct Shadows {
    /// The side of the map, in texels.
    pub size: u32,
    distance: Option<f32>,
    aspect: f32,
    /// The box around all that casts, as the sun sees it.
    casters: [Vec3; 2],
    floor: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowView {
    pub view: View,
    /// The longer side of a texel, in the world.
    pub texel: f32,
    /// The lowest that a shadow can fall.
    pub floor: f32,
}

fn sun_from_world() -> Mat4 {
    view::look_to_mat4(Vec3::ZERO, -TO_SUN, Vec3::Y)
}

impl Shadows {
    pub(super) fn new(render: &Render, scene: &Scene) -> Self {
        let mut floor = scene.terrain.as_ref().map_or(f32::MAX, |terrain| terrain.extent[0].y);
        let sun_from_world = sun_from_world();
        let spheres = scene.placed_groups().flat_map(|group| spheres(group, scene));
        let corners = spheres.flat_map(|(center, radius)| {
            floor = floor.min(center.y - radius);
            [-radius, radius].map(|side| sun_from_world.transform_point3(center) + side)
        });
        let [low, high] = bounding_box(corners);
        Self {
            size: render.shadow_size,
            distance: render.shadow_distance.map(|distance| distance as f32),
            aspect: scene.aspect(),
            casters: if low.x < high.x { [low, high] } else { [Vec3::ZERO, Vec3::ONE] },
            floor,
        }
    }

    pub(super) fn view(&self, eye: &View) -> ShadowView {
        let ([low, high], sun_from_world) = (self.casters, sun_from_world());
        let (center, half) = match self.distance {
            Some(distance) => {
                // A sphere keeps its size as the camera turns, and whole texels keep edges still.
                let (ahead, radius) = self.sphere_around(eye, distance);
                let texel = 2.0 * radius / self.size as f32;
                let center = sun_from_world.transform_point3(eye.eye + eye.forward() * ahead).xy();
                ((center / texel).round() * texel, Vec2::splat(radius))
            }
            None => (low.midpoint(high).xy(), (high - low).xy() / 2.0),
        };
        let ([left, bottom], [right, top]) = ((center - half).into(), (center + half).into());
        // Far before near, since depth is reversed.
        let clip_from_sun = directx::orthographic(left, right, bottom, top, -low.z, -high.z);
        let far_off = center.extend(high.z + 100.0 * half.max_element());
        let eye = sun_from_world.inverse().transform_point3(far_off);
        let view = View { eye, clip_from_world: clip_from_sun * sun_from_world, span: 0.0 };
        ShadowView { view, texel: 2.0 * half.max_element() / self.size as f32, floor: self.floor }
    }

    /// The smallest sphere around the view up to `distance`: how far ahead it is, and its radius.
    fn sphere_around(&self, eye: &View, distance: f32) -> (f32, f32) {
        let corner = distance * eye.span / 2.0 * Vec2::new(self.aspect, 1.0).length();
        let ahead = ((distance * distance + corner * corner) / (2.0 * distance)).min(distance);
        (ahead, Vec2::new(distance - ahead, corner).length())
    }
}

/// Spheres around a group's instances at full detail, wherever they go.
fn spheres(group: &Group, scene: &Scene) -> Vec<(Vec3, f32)> {
    const STOPS: u32 = 8;
    // For cards, and for coarser levels that stand out.
    const MARGIN: f32 = 1.25;
    let Some(crowd) = group.crowd() else {
        let sway = group.wind.map_or(0.0, |wind| wind.strength as f32);
        let reach = Bounds::around(group.model.levels[0].positions()).reach() * (MARGIN + sway);
        return group.instances.iter().map(|at| (at.position, reach * at.scale)).collect();
    };
    let mut spheres = Vec::new();
    for (body, placed) in crowd.bodies.iter().zip(&group.instances) {
        let clip = &crowd.clips[body.clip];
        let radius = (clip.exact_reach * MARGIN + clip.gait.wander) * placed.scale;
        for frame in (0..=STOPS).map(|stop| (scene.frames * stop / STOPS) as i32) {
            spheres.push((crowd.position(body, placed, frame, scene.terrain.as_ref()), radius));
        }
    }
    spheres
}
