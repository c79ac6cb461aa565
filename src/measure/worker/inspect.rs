//! The untimed evidence that checks and their controls are judged on.

use std::path::Path;

use image::{DynamicImage, RgbaImage};

use super::prepared::PreparedVariant;
use crate::analysis::raycast::Ground;
use crate::error::Result;
use crate::evidence::pictures::{self, PngCompression};
use crate::measure::protocol::Inspection;
use crate::record::{AtlasEvidence, Raycast, Tally};
use crate::render::{Atlas, Renderer};
use crate::scene::{DrawList, Group, Impostor, Scene, Shape, close_up, faults};

const LARGEST_CLOSE_UP: u32 = 128;

pub(super) fn inspect(
    renderer: &mut Renderer,
    prepared: &mut PreparedVariant,
    folder: &Path,
) -> Result<Inspection> {
    let mut atlases = Vec::new();
    for (group, atlas) in prepared.scene.groups.iter().zip(&prepared.atlases) {
        if let (Some(impostor), Some(atlas)) = (&group.impostor, atlas) {
            atlases.push(close_ups(renderer, group, impostor, atlas, folder)?);
        }
    }
    Ok(Inspection {
        atlases,
        tally: tally(renderer, prepared)?,
        raycasts: raycasts(prepared),
        ..Inspection::default()
    })
}

fn tally(renderer: &Renderer, prepared: &mut PreparedVariant) -> Result<Option<Tally>> {
    let list = prepared.player.list_at(&prepared.scene, 0);
    let Some((counts, driver)) = renderer.tally(&mut prepared.gpu_scene, list)? else {
        return Ok(None);
    };
    let control = match faults::without_nearest_instance(list) {
        Some(list) => renderer.tally(&mut prepared.gpu_scene, &list)?.map(|(_, driver)| driver),
        None => None,
    };
    Ok(Some(Tally { submitted: counts.triangles, driver, driver_with_one_dropped: control }))
}

/// Bodies that have walked are checked where they end up, too.
fn raycasts(PreparedVariant { scene, player, .. }: &mut PreparedVariant) -> Vec<Raycast> {
    let Some(terrain) = &scene.terrain else { return Vec::new() };
    let ground = Ground::new(&terrain.model.levels[0]);
    player.list_at(scene, scene.frames - 1);
    let groups = scene.groups.iter().enumerate().filter(|(_, group)| !group.is_patch_cards());
    let raycasts = groups.map(|(index, group)| {
        let ends = player.instances(scene, index).iter().zip(&group.instances);
        let walked =
            ends.filter(|(end, placed)| end.position != placed.position).map(|(end, _)| *end);
        let raycast = ground.raycast(group, &Vec::from_iter(walked), group.spec.sink as f32);
        Raycast { origin: scene.camera.origin.into(), ..raycast }
    });
    raycasts.collect()
}

fn close_ups(
    renderer: &mut Renderer,
    group: &Group,
    impostor: &Impostor,
    atlas: &Atlas,
    folder: &Path,
) -> Result<AtlasEvidence> {
    let save = |what: &str, picture: RgbaImage| -> Result<String> {
        let name = format!("{}.{what}.png", group.name.file_stem());
        pictures::write(&folder.join(&name), &DynamicImage::from(picture), PngCompression::Fast)?;
        Ok(name)
    };
    let scene = Scene { sky: true, ..close_up::scene(group, impostor.cell.min(LARGEST_CLOSE_UP)) };
    let mut upright = renderer.upload(&scene, &[Some(atlas.clone())])?;
    let mut flipped = renderer.upload(&scene, &[Some(atlas.upside_down())])?;
    let view = close_up::checking_view(impostor);
    let [mesh, card] = [Shape::Mesh(0), Shape::Card].map(|shape| DrawList::of(view, [(0, shape)]));
    Ok(AtlasEvidence {
        group: group.name.clone(),
        atlas: save("atlas", atlas.sheet())?,
        background: save("background", renderer.capture(&mut upright, &DrawList::of(view, []))?)?,
        mesh: save("mesh", renderer.capture(&mut upright, &mesh)?)?,
        card: save("card", renderer.capture(&mut upright, &card)?)?,
        flipped_card: save("flipped-card", renderer.capture(&mut flipped, &card)?)?,
    })
}
