//! Do the pictures show the right thing?

use image::RgbImage;

use super::{Check, Context, Kind, Limit};
use crate::analysis::flip::{ErrorMap, Mask, SAME_PICTURE};
use crate::analysis::quality::Shot;
use crate::error::Result;
use crate::experiment::Variant;
use crate::record::{Arm, AtlasEvidence, Captures};

/// A model that looks alike either way up fits its flipped atlas this much better by chance.
const ORIENTATION_NOISE: Limit = Limit::AtMost(0.02);
/// Other engines filter textures and round edges in their own ways.
const OTHER_ENGINE: Limit = Limit::AtMost(0.05);
const FEWEST_PIXELS: f64 = 16.0;

fn differing_pixels(a: &RgbImage, b: &RgbImage) -> f64 {
    Mask::of_differences(a, b, a).count() as f64
}

pub const ATLAS_ORIENTATION: Kind = Kind {
    name: "atlas-orientation",
    purpose: "A card fits its mesh no worse than with its atlas flipped. Control: the atlas flipped.",
    rows: |context| context.observation.atlases.iter().map(|of| orientation(context, of)).collect(),
};

fn orientation(context: &Context<'_>, atlas: &AtlasEvidence) -> Result<Check> {
    let pictures = context.pictures;
    let shot = |path: &str| -> Result<Shot> {
        Ok(Shot { scene: pictures(path)?, background: pictures(&atlas.background)? })
    };
    let mesh = shot(&atlas.mesh)?;
    let upright = mesh.score(&shot(&atlas.card)?, 0)?.0.covered;
    let flipped = mesh.score(&shot(&atlas.flipped_card)?, 0)?.0.covered;
    let row = context.row("flip_over_flipped").in_group(&atlas.group);
    let Some((upright, flipped)) = upright.zip(flipped) else {
        return Ok(row.noting("the model cannot be seen from the side"));
    };
    // With the fault planted, the two pictures change places.
    Ok(row
        .controlled(upright - flipped, ORIENTATION_NOISE, Some(flipped - upright))
        .noting(format!("the card's error is {upright:.3}, and {flipped:.3} when flipped")))
}

pub const SAME_SCENE: Kind = Kind {
    name: "same-scene",
    purpose: "Another engine draws our scene as we do. Control: our picture with the wrong levels.",
    rows: same_scene,
};

fn same_scene(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { observation, pictures, .. } = context;
    let Some((ours, theirs)) = observation.ours.as_ref().zip(observation.capture(0)) else {
        return Ok(Vec::new());
    };
    let ours = Shot::load(ours, pictures)?;
    let error = |captures: &Captures| -> Result<f64> {
        Ok(ours.score(&Shot::load(captures, pictures)?, 0)?.0.severity())
    };
    let (row, value) = (context.row("flip"), error(theirs)?);
    Ok(vec![match &observation.wrong_levels {
        Some(wrong) => row.controlled(value, OTHER_ENGINE, Some(error(wrong)?)),
        None => row.judged(value, OTHER_ENGINE).noting("the run recorded no control"),
    }])
}

pub const PICTURE: Kind = Kind {
    name: "picture",
    purpose: "The capture shows something. Control, in a scene of ours: that scene without its instances.",
    rows: picture,
};

fn picture(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { run, observation, pictures, .. } = context;
    let Some(first) = observation.capture(0) else { return Ok(Vec::new()) };
    let (row, first) = (context.row("pixels"), Shot::load(first, pictures)?);
    let limit = Limit::AtLeast(FEWEST_PIXELS);
    if observation.instances == 0 && !observation.activity.is_empty() {
        return Ok(vec![row.noting("no instances")]);
    }
    if observation.instances == 0 {
        // Nothing is known of its scene, so all that can be asked is more than one colour.
        let varied = first.scene.pixels().filter(|pixel| **pixel != first.scene[(0, 0)]).count();
        return Ok(vec![row.judged(varied as f64, limit)]);
    }

    let along_path = observation.paths.iter().flat_map(|path| &path.frames);
    let mut shown = along_path.map(|score| score.pixels).max().unwrap_or(0) as f64;
    for captures in &observation.captures {
        let Shot { scene, background } = Shot::load(captures, pictures)?;
        shown = differing_pixels(&scene, &background).max(shown);
    }
    let culls = |variant: &Variant| variant.settings.groups().all(|(_, of)| of.culling.is_on());
    let variants = &run.experiment.variants;
    if shown < FEWEST_PIXELS && variants.iter().any(culls) && !variants.iter().all(culls) {
        return Ok(vec![row.noting("no instance is in view, as in a test of culling")]);
    }
    let without =
        observation.repeats.as_ref().map(|again| pictures(&again.background)).transpose()?;
    let control = without.zip(first.drawn_background()).map(|(a, b)| differing_pixels(&a, b));
    let row = row.controlled(shown, limit, control);
    Ok(vec![if shown < FEWEST_PIXELS { row.noting("the camera sees no instance") } else { row }])
}

pub const BACKENDS_AGREE: Kind = Kind {
    name: "backends-agree",
    purpose: "All backends give the same counts and picture. Control of the picture: the scene without instances.",
    rows: backends_agree,
};

fn backends_agree(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { run, observation: ours, pictures, .. } = context;
    let first = run.info.adapters().next().filter(|first| first.backend != ours.arm.backend);
    let on_first = first.map(|first| Arm { backend: first.backend, ..ours.arm.clone() });
    let Some(theirs) = on_first.and_then(|arm| run.observation(&arm)) else {
        return Ok(Vec::new());
    };

    let mut rows = Vec::new();
    if let Some((reference, capture)) = theirs.capture(0).zip(ours.capture(0)) {
        let (reference, shot) = (pictures(&reference.scene)?, Shot::load(capture, pictures)?);
        let error = |picture| ErrorMap::between(&reference, picture).map(|map| map.mean());
        let (row, limit) = (context.row("flip_mean"), Limit::AtMost(SAME_PICTURE));
        rows.push(match shot.drawn_background() {
            Some(background) => {
                row.controlled(error(&shot.scene)?, limit, Some(error(background)?))
            }
            None => row.judged(error(&shot.scene)?, limit),
        });
    }
    let frames = ours.timeline.len().max(theirs.timeline.len());
    if frames > 0 {
        let same = ours.timeline.iter().zip(&theirs.timeline).filter(|(a, b)| a == b).count();
        rows.push(context.row("frames_off").judged((frames - same) as f64, Limit::ZERO));
    }
    Ok(rows.into_iter().map(|row| row.noting(format!("against {}", theirs.arm.backend))).collect())
}

pub const REPEATABLE: Kind = Kind {
    name: "repeatable",
    purpose: "Another worker's capture is identical.",
    rows: repeatable,
};

fn repeatable(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { observation, pictures, .. } = context;
    let Some((first, second)) = observation.capture(0).zip(observation.repeats.as_ref()) else {
        return Ok(Vec::new());
    };
    let off = differing_pixels(&pictures(&first.scene)?, &pictures(&second.scene)?);
    Ok(vec![context.row("pixels_off").judged(off, Limit::ZERO)])
}
