//! The files of one group.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles, vec2};
use serde_json::json;

use super::{Bundle, Convention, layout};
use crate::asset::gltf::{Composer, Placed};
use crate::asset::texture::{Sampling, png};
use crate::asset::{Alpha, Level, Material, Mesh, Part, Vertex};
use crate::evidence::files;
use crate::experiment::FRAME_RATE;
use crate::render::Atlas;
use crate::scene::{Group, Impostor, Instance, LevelRule, Scene, Shape};

pub fn write(
    bundle: &mut Bundle,
    stem: &str,
    scene: &Scene,
    group: &Group,
    atlas: Option<&Atlas>,
    convention: Convention,
) -> Result<layout::Group, String> {
    let mut add = |suffix: &str, bytes: Vec<u8>| {
        bundle.insert(format!("{stem}{suffix}"), bytes);
        format!("{stem}{suffix}")
    };
    let mut composer = Composer::of(&group.model);
    let cards = group.impostor.as_ref().zip(atlas);
    let card = cards.map(|(impostor, atlas)| {
        card(impostor, composer.add_texture(&atlas.sheet(), Sampling::default()))
    });
    let mut levels: Vec<layout::Level> = Vec::new();
    for (shape, distance, screen_height) in level_ranges(scene, group) {
        let level = shape.and_then(|shape| match shape {
            Shape::Mesh(level) => group.model.levels.get(usize::from(level)),
            Shape::Card => card.as_ref(),
        });
        // Engines take some characters out of a node's name, each in its own way.
        let name = stem.replace(|c: char| !c.is_alphanumeric(), "_");
        let node = level.map(|level| {
            let name = match levels.iter().flat_map(|level| &level.node).count() {
                0 if convention != Convention::Unity => name,
                number => format!("{name}_LOD{number}"),
            };
            composer.add_level(&name, level)["extras"] =
                json!({ "distance": distance, "screen_height": screen_height });
            name
        });
        levels.push(layout::Level {
            node,
            is_card: shape == Some(Shape::Card),
            triangles: level.map_or(0, Level::triangle_count),
            distance,
            screen_height,
        });
    }
    if levels.iter().all(|level| level.node.is_none()) {
        // A file needs something in it.
        composer.add_level("unused", &group.model.levels[0]);
    }
    let atlas = cards.map(|(impostor, atlas)| {
        let colors = add(".colors.png", png(&atlas.sheet()));
        let shapes = atlas.shape_sheet().map(|sheet| add(".shapes.png", png(&sheet)));
        add(".atlas.json", files::pretty_json(&atlas_layout(impostor, colors, shapes)).into())
    });
    let (lod, bounds) = (group.spec.lod.as_ref(), group.lod_bounds());
    let by_distance = matches!(group.levels, LevelRule::Distance(_));
    Ok(layout::Group {
        name: group.name.clone(),
        model: add(".glb", composer.finish()?),
        instances: add(".instances.glb", instanced(group)?),
        placements: add(".csv", placements(group).into()),
        atlas,
        pivot: group.model.origin,
        is_skinned: group.crowd().is_some(),
        culling: group.culling.is_on(),
        radius: group.radius,
        height: bounds.height(),
        middle: bounds.middle(),
        switches_by: if by_distance { "distance" } else { "screen_height" },
        hysteresis: lod.map_or(1.0, |lod| lod.hysteresis),
        fade_seconds: lod.map_or(0.0, |lod| lod.fade),
        wind: group.wind,
        levels,
    })
}

/// Each shape that the group goes through, with the distance and the screen height at which it starts.
fn level_ranges(scene: &Scene, group: &Group) -> Vec<(Option<Shape>, f32, Option<f32>)> {
    let (view, height) = (scene.view(0), group.lod_bounds().height() * group.mean_scale());
    let first = if let LevelRule::Pinned(level) = group.levels { level } else { 0 };
    let mut ranges = Vec::new();
    for level in first..=group.levels.coarsest() {
        let distance = group.levels.distance_of(level, height, &view);
        let screen_height = (height / (distance * view.span)).min(f32::MAX);
        ranges.push((group.shape(level), distance, (level > first).then_some(screen_height)));
    }
    ranges.dedup_by_key(|(shape, ..)| *shape);
    ranges
}

/// A card that faces +z of its own space and shows the view from there. A shader must turn it and pick its views.
fn card(impostor: &Impostor, texture: usize) -> Level {
    let front = impostor.front_view();
    let model_from_card = impostor.model_from_card();
    let (grid, cell_from_model) =
        (Vec2::from(impostor.grid().map(|count| count as f32)), impostor.cell_from_model(front));
    let in_sheet = vec2((front % impostor.views) as f32, (front / impostor.views) as f32);
    let outline = &impostor.outlines[impostor.outlines.len() / 2];
    // The corners of a trimmed card lie outside the cell, where a sheet has other views.
    let in_model = |corner: &Vec2| impostor.center() + model_from_card * corner.extend(0.0);
    let in_cell = |point| cell_from_model.point(point).xy();
    let corners = clipped(outline.iter().map(in_model).collect(), in_cell);
    let vertices = corners.iter().map(|point| Vertex {
        uv: (in_sheet + in_cell(*point)) / grid,
        ..Vertex::new(*point, model_from_card.z_axis.normalize(), Vec3::ONE)
    });
    let mesh = Mesh { vertices: vertices.collect(), indices: Mesh::fan(corners.len()) };
    let material = Material {
        texture: Some(texture),
        alpha: Alpha::Mask(0.5),
        double_sided: true,
        unlit: !impostor.is_relit(),
    };
    Level::new([Part::new(mesh, material)])
}

/// The part of a convex polygon whose `uv` lies from 0 to 1 (Sutherland and Hodgman).
fn clipped(polygon: Vec<Vec3>, uv: impl Fn(Vec3) -> Vec2) -> Vec<Vec3> {
    let sides: [fn(Vec2) -> f32; 4] = [|uv| uv.x, |uv| uv.y, |uv| 1.0 - uv.x, |uv| 1.0 - uv.y];
    sides.into_iter().fold(polygon, |polygon, inside| {
        let edges = polygon.iter().zip(polygon.iter().cycle().skip(1)).flat_map(|(from, to)| {
            let [here, there] = [from, to].map(|point| inside(uv(*point)) + 1e-5);
            [
                (here >= 0.0).then_some(*from),
                (here * there < 0.0).then(|| from.lerp(*to, here / (here - there))),
            ]
        });
        edges.flatten().collect()
    })
}

fn atlas_layout(impostor: &Impostor, colors: String, shapes: Option<String>) -> layout::Atlas {
    let (&Impostor { layout, cell, blend, depth, filter, .. }, [columns, rows]) =
        (impostor, impostor.grid());
    let views = (0..impostor.view_count()).map(|index| layout::View {
        direction: impostor.direction(index),
        cell_from_model: bytemuck::cast(impostor.cell_from_model(index)),
    });
    layout::Atlas {
        layout,
        colors,
        shapes,
        columns,
        rows,
        cell,
        blend,
        depth,
        filter,
        center: impostor.center(),
        radius: impostor.radius(),
        model_from_card: impostor.model_from_card().to_cols_array(),
        texels_per_unit: impostor.texels_per_unit(),
        outlines: impostor.outlines.clone(),
        views: views.collect(),
    }
}

fn yaw(instance: &Instance) -> f32 {
    libm::atan2f(instance.yaw.x, instance.yaw.y)
}

fn instanced(group: &Group) -> Result<Vec<u8>, String> {
    let model = group.model.at_rest();
    let copies = group.instances.iter().map(|instance| Placed {
        position: instance.position,
        rotation: Quat::from_rotation_y(yaw(instance)),
        scale: instance.scale,
    });
    let attributes = group.lod_anchors().map(|anchors| {
        let anchors = anchors.instances.iter().map(|anchor| anchor.position.extend(anchor.scale));
        ("_SWITCHES_AT", anchors.collect())
    });
    let mut composer = Composer::of(&model);
    composer.add_copies(
        "instances",
        &model.levels[0],
        &Vec::from_iter(copies),
        attributes.as_slice(),
    );
    composer.finish()
}

/// As `placements` reads them, with what each body of a crowd plays.
fn placements(group: &Group) -> String {
    let played = if group.crowd().is_some() { ",clip,start,speed" } else { "" };
    let mut text = format!("x,y,z,yaw,scale{played}\n");
    for (index, instance) in group.instances.iter().enumerate() {
        let Vec3 { x, y, z } = instance.position;
        text += &format!("{x},{y},{z},{},{}", yaw(instance).to_degrees(), instance.scale);
        if let Some(crowd) = group.crowd() {
            let body = &crowd.bodies[index];
            let (clip, start) = (crowd.clips[body.clip].index, body.clock(0));
            let speed = (body.clock(1) - start) * FRAME_RATE;
            text += &format!(",{clip},{},{}", start as f32, speed as f32);
        }
        text += "\n";
    }
    text
}
