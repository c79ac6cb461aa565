//! Impostor atlases and ground colours: baked by the passes that then draw them.

use glam::Vec4;
use image::{Rgba, RgbaImage};

use super::atlas::Atlas;
use super::context::Context;
use super::gpu_scene::GpuScene;
use super::material::CUTOFF;
use super::mesh::GroundColorsUniform;
use super::pass;
use crate::asset::Alpha;
use crate::asset::texture::{Sampling, Texture, linear};
use crate::error::Result;
use crate::experiment::{self, Layout};
use crate::scene::{DrawList, Group, Impostor, LevelRule, Scene, Shading, Shape, close_up};

pub fn atlas(context: &mut Context, group: &Group, impostor: &Impostor) -> Result<Atlas> {
    let mut textures = |shading| -> Result<Vec<Texture>> {
        let texture = |picture| Texture::new(picture, Alpha::Mask(CUTOFF), Sampling::default());
        Ok(views(context, group, impostor, shading)?.into_iter().map(texture).collect())
    };
    let columns = impostor.views;
    if !impostor.is_relit() {
        return Ok(Atlas { columns, colors: textures(Shading::Lit)?, shapes: Vec::new() });
    }
    let shapes =
        textures(Shading::Normal)?.into_iter().zip(textures(Shading::Depth)?).map(shape).collect();
    Ok(Atlas { columns, colors: textures(Shading::Color)?, shapes })
}

/// How each group that becomes the colour of the ground looks from afar. `None` if no group does.
pub fn ground_colors(context: &mut Context, scene: &Scene) -> Result<Option<GroundColorsUniform>> {
    // Eight views from the horizon, around one from above.
    let spec =
        experiment::Impostor { layout: Layout::HemiOctahedral, views: 3, ..Default::default() };
    let mut uniform = GroundColorsUniform::default();
    for (slot, color) in scene.ground_colors.iter().enumerate() {
        let group = &scene.groups[color.group];
        let impostor = Impostor::unstretched(&group.model.at_rest(), &spec);
        let mut colors = Vec4::ZERO;
        for (view, picture) in (0..).zip(views(context, group, &impostor, Shading::Lit)?) {
            let solid = || picture.enumerate_pixels().filter(|(.., texel)| texel[3] > u8::MAX / 2);
            let clip_from_model = impostor.baking_view(view).clip_from_world;
            let [width, height] =
                [0, 1].map(|row| 2.0 / clip_from_model.row(row).truncate().length());
            let area = width * height * solid().count() as f32 / picture.pixels().len() as f32;
            if impostor.direction(view).y > 0.5 {
                uniform.top_areas[slot] = area;
            } else {
                uniform.side_areas[slot] += area / 8.0;
            }
            for (_, row, Rgba([red, green, blue, _])) in solid() {
                // In a crowd of them, the tops hide the feet.
                let weight = (1.0 - row as f32 / picture.height() as f32).powi(4);
                colors += Vec4::new(linear(*red), linear(*green), linear(*blue), 1.0) * weight;
            }
        }
        uniform.colors[slot] = colors / colors.w.max(f32::MIN_POSITIVE);
        uniform.is_horizontal[slot] = f32::from(matches!(group.levels, LevelRule::Distance(_)));
    }
    Ok((!scene.ground_colors.is_empty()).then_some(uniform))
}

fn views(
    context: &mut Context,
    group: &Group,
    impostor: &Impostor,
    shading: Shading,
) -> Result<Vec<RgbaImage>> {
    let scene = Scene { shading, ..close_up::scene(group, impostor.cell) };
    let mut gpu_scene = GpuScene::new(context, &scene, &[None], None)?;
    let view = |index| {
        let list = DrawList::of(impostor.baking_view(index), [(0, Shape::Mesh(0))]);
        pass::capture(&context.gpu, &mut gpu_scene, &list).map(unblended)
    };
    (0..impostor.view_count()).map(view).collect()
}

/// Both were drawn and filtered as colours, so that clear texels got their neighbours' values.
fn shape((mut normals, depths): (Texture, Texture)) -> Texture {
    for (normals, depths) in normals.mips.iter_mut().zip(&depths.mips) {
        for (texel, depth) in normals.chunks_mut(4).zip(depths.chunks(4)) {
            texel[3] = depth[0];
            texel.iter_mut().for_each(|value| *value = (linear(*value) * 255.0).round() as u8);
        }
    }
    normals
}

/// Blending onto a clear background darkens a colour by its alpha. This gives it back.
fn unblended(mut picture: RgbaImage) -> RgbaImage {
    for texel in picture.pixels_mut().filter(|texel| (1..u8::MAX).contains(&texel[3])) {
        let gain = (255.0 / f32::from(texel[3])).powf(1.0 / 2.2);
        for channel in &mut texel.0[..3] {
            *channel = (f32::from(*channel) * gain).round() as u8;
        }
    }
    picture
}
