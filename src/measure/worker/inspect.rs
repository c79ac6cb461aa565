//! The untimed evidence that checks and their controls are judged on.

use std::path::Path;

use image::{DynamicImage, RgbaImage};

use super::prepared::PreparedVariant;
use crate::analysis::raycast::Ground;
use crate::error::Result;
use crate::evidence::pictures::{self, Effort};
use crate::measure::protocol::Inspection;
use crate::record::{AtlasEvidence, Raycast, Tally};
use crate::render::{Atlas, Renderer};
use crate::scene::{DrawList, Group, Instance, Shape, portrait};

const LARGEST_CLOSE_UP: u32 = 128;

pub(super) fn inspect(
    renderer: &mut Renderer,
    prepared: &mut PreparedVariant,
    folder: &Path,
) -> Result<Inspection> {
    let baked = prepared
        .scene
        .groups
        .iter()
        .zip(&prepared.atlases)
        .filter_map(|(group, atlas)| Some((group, atlas.as_ref()?)));
    Ok(Inspection {
        atlases: baked
            .map(|(group, atlas)| close_ups(renderer, group, atlas, folder))
            .collect::<Result<_>>()?,
        tally: tally(renderer, prepared)?,
        raycasts: raycasts(prepared),
        ..Inspection::default()
    })
}

fn tally(renderer: &Renderer, prepared: &mut PreparedVariant) -> Result<Option<Tally>> {
    let list = prepared.player.list_at(&prepared.scene, 0);
    let Some((counts, driver)) = renderer.tally(&mut prepared.stage, list)? else {
        return Ok(None);
    };
    let control = match list.without_nearest_instance() {
        Some(list) => renderer.tally(&mut prepared.stage, &list)?.map(|(_, driver)| driver),
        None => None,
    };
    Ok(Some(Tally { submitted: counts.triangles, driver, driver_with_one_dropped: control }))
}

/// Bodies that have walked are checked where they end up, too.
fn raycasts(prepared: &mut PreparedVariant) -> Vec<Raycast> {
    let Some(terrain) = &prepared.scene.terrain else { return Vec::new() };
    let ground = Ground::new(&terrain.model.levels[0]);
    prepared.player.list_at(&prepared.scene, prepared.scene.frames - 1);
    let groups = prepared.scene.groups.iter().enumerate().filter(|(_, group)| !group.is_stand_in);
    let raycasts = groups.map(|(index, group)| {
        let ends = prepared.player.instances(&prepared.scene, index).iter().zip(&group.instances);
        let walked =
            ends.filter(|(end, placed)| end.position != placed.position).map(|(end, _)| *end);
        let sink = prepared.variant.settings.group(&group.name).sink as f32;
        let raycast = ground.raycast(group, &Vec::from_iter(walked), sink);
        Raycast { origin: prepared.scene.origin.into(), ..raycast }
    });
    raycasts.collect()
}

fn close_ups(
    renderer: &mut Renderer,
    group: &Group,
    atlas: &Atlas,
    folder: &Path,
) -> Result<AtlasEvidence> {
    let save = |what: &str, picture: RgbaImage| -> Result<String> {
        let name = format!("{}.{what}.png", group.name.file_stem());
        pictures::write(&folder.join(&name), &DynamicImage::from(picture), Effort::Fast)?;
        Ok(name)
    };
    let impostor = group.impostor.as_ref().expect("it has an atlas");
    let scene = portrait::scene(group, impostor.cell.min(LARGEST_CLOSE_UP), true);
    let mut upright = renderer.stage(&scene, &[Some(atlas.clone())])?;
    let mut flipped = renderer.stage(&scene, &[Some(atlas.upside_down())])?;
    let view = portrait::checking_view(impostor);
    let [mesh, card] = [Shape::Mesh(0), Shape::Card]
        .map(|shape| DrawList::of(view, Instance::AT_ORIGIN, [(0, shape)]));
    Ok(AtlasEvidence {
        group: group.name.clone(),
        atlas: save("atlas", atlas.sheet())?,
        background: save("background", renderer.capture(&mut upright, &mesh.without_instances())?)?,
        mesh: save("mesh", renderer.capture(&mut upright, &mesh)?)?,
        card: save("card", renderer.capture(&mut upright, &card)?)?,
        flipped_card: save("flipped-card", renderer.capture(&mut flipped, &card)?)?,
    })
}
