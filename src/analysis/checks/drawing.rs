//! Was the right thing drawn?

use image::RgbImage;

use super::{Check, Kind, Limit, Subject};
use crate::analysis::flip::{ErrorMap, Mask, SAME_PICTURE};
use crate::analysis::quality::Shot;
use crate::error::Result;
use crate::experiment::Variant;
use crate::record::{Activity, Arm, Captures};

/// A model that looks alike either way up fits its flipped atlas this much better by chance.
const ORIENTATION_NOISE: f64 = 0.02;
/// Other engines filter textures and round edges in their own ways.
const SAME_SCENE: f64 = 0.05;
const FEWEST_PIXELS: f64 = 16.0;

fn differing_pixels(a: &RgbImage, b: &RgbImage) -> f64 {
    Mask::of_differences(a, b, a).count() as f64
}

/// A card fits its mesh no worse than with the atlas flipped. Control: the atlas flipped, which
/// exchanges the two.
pub fn atlas_orientation(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let check = subject.check(Kind::AtlasOrientation, "flip_over_flipped");
    if subject.observation.atlases.is_empty() {
        return Ok(vec![check.noting("no impostors")]);
    }
    let checks = subject.observation.atlases.iter().map(|atlas| {
        let shot = |path: &str| -> Result<Shot> {
            Ok(Shot {
                scene: (subject.pictures)(path)?,
                background: (subject.pictures)(&atlas.background)?,
            })
        };
        let mesh = shot(&atlas.mesh)?;
        let upright = mesh.score(&shot(&atlas.card)?, 0)?.0.covered;
        let flipped = mesh.score(&shot(&atlas.flipped_card)?, 0)?.0.covered;
        let check = check.clone().in_group(&atlas.group);
        let Some((upright, flipped)) = upright.zip(flipped) else {
            return Ok(check.noting("the model cannot be seen from the side"));
        };
        let limit = Limit::AtMost(ORIENTATION_NOISE);
        Ok(check
            .controlled(upright - flipped, limit, Some(flipped - upright))
            .noting(format!("the card's error is {upright:.3}, and {flipped:.3} when flipped")))
    });
    checks.collect()
}

/// Some capture shows the instances. Control: the scene without them, by another worker.
pub fn picture(subject: &Subject<'_>) -> Result<Check> {
    let Subject { observation, pictures, .. } = subject;
    let check = subject.check(Kind::Picture, "pixels");
    if observation.instances == 0 && subject.is_foreign() {
        // Its scene is its own, so all that can be asked is more than one colour.
        let picture = pictures(&observation.capture(0).scene)?;
        let varied = picture.pixels().filter(|pixel| **pixel != picture[(0, 0)]).count();
        return Ok(check.judged(varied as f64, Limit::AtLeast(FEWEST_PIXELS)));
    }
    if observation.instances == 0 {
        return Ok(check.noting("no instances"));
    }
    let first = Shot::load(observation.capture(0), pictures)?;
    let without =
        observation.repeats.as_ref().map(|repeats| pictures(&repeats.background)).transpose()?;
    let control = without.zip(first.drawn_background()).map(|(a, b)| differing_pixels(&a, b));
    let along_path = observation.paths.iter().flat_map(|path| &path.frames);
    let mut shown = along_path.map(|score| score.pixels).max().unwrap_or(0) as f64;
    for captures in &observation.captures {
        let Shot { scene, background } = Shot::load(captures, pictures)?;
        shown = differing_pixels(&scene, &background).max(shown);
    }
    let culls =
        |variant: &Variant| variant.settings.groups().all(|(_, group)| group.culling.is_on());
    let variants = &subject.run.experiment.variants;
    if shown < FEWEST_PIXELS && variants.iter().any(culls) && !variants.iter().all(culls) {
        return Ok(check.noting("no instance is in view, as in a test of culling"));
    }
    let check = check.controlled(shown, Limit::AtLeast(FEWEST_PIXELS), control);
    Ok(if shown < FEWEST_PIXELS { check.noting("the camera sees no instance") } else { check })
}

/// Full detail pops exactly 0. Control: every instance swapped for its coarsest level.
pub fn popping(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::Popping, "pop");
    let observation = subject.observation;
    let is_finest = |activity: &Activity| activity.levels.0[1..].iter().all(|count| *count == 0);
    match observation.pops.as_ref().and_then(|pops| pops.swap) {
        Some(swap)
            if swap.value + swap.control == 0.0 && observation.activity.iter().all(is_finest) =>
        {
            check.noting("it has no coarser level to swap to")
        }
        Some(swap) => check.controlled(swap.value, Limit::AtMost(0.0), Some(swap.control)),
        None if observation.timeline.len() > 2 => check.noting("it was not recorded"),
        None => check.noting("nothing moves"),
    }
}

/// Another engine draws our scene as we do. Control: our own picture with the wrong levels.
pub fn same_scene(subject: &Subject<'_>) -> Result<Option<Check>> {
    let Subject { observation, pictures, .. } = subject;
    let Some(ours) = &observation.ours else { return Ok(None) };
    let ours = Shot::load(ours, pictures)?;
    let error = |captures: &Captures| -> Result<f64> {
        Ok(ours.score(&Shot::load(captures, pictures)?, 0)?.0.severity())
    };
    let (check, limit) = (subject.check(Kind::SameScene, "flip"), Limit::AtMost(SAME_SCENE));
    let value = error(observation.capture(0))?;
    Ok(Some(match &observation.wrong_levels {
        Some(wrong) => check.controlled(value, limit, Some(error(wrong)?)),
        None => check.judged(value, limit).noting("the run recorded no control"),
    }))
}

/// Our count of triangles is the driver's. Control: one instance dropped behind our back.
pub fn triangle_count(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::TriangleCount, "triangles_off");
    let Some(tally) = subject.observation.tally else {
        return check.noting("the adapter has no pipeline statistics");
    };
    let off = |driver: u64| tally.submitted.abs_diff(driver) as f64;
    check
        .controlled(off(tally.driver), Limit::AtMost(0.0), tally.driver_with_one_dropped.map(off))
        .noting(format!("we count {}, the driver {}", tally.submitted, tally.driver))
}

/// Each further backend draws and counts what the first one does. Control of the picture: this
/// backend's without the instances.
pub fn backends_agree(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let Subject { run, observation: ours, pictures, .. } = subject;
    let check = |metric| subject.check(Kind::BackendsAgree, metric);
    let first = match run.info.backends.as_slice() {
        [first, _, ..] => first.adapter.backend,
        _ => return Ok(vec![check("flip_mean").noting("only one backend was run")]),
    };
    let theirs = run.observation(&Arm { backend: first, ..ours.arm.clone() });
    let Some(theirs) = theirs.filter(|_| first != ours.arm.backend) else { return Ok(Vec::new()) };

    let reference = pictures(&theirs.capture(0).scene)?;
    let error = |picture: &RgbImage| ErrorMap::between(&reference, picture).map(|map| map.mean());
    let shot = Shot::load(ours.capture(0), pictures)?;
    let (value, limit) = (error(&shot.scene)?, Limit::AtMost(SAME_PICTURE));
    let picture = match shot.drawn_background() {
        Some(background) => check("flip_mean").controlled(value, limit, Some(error(background)?)),
        None => check("flip_mean").judged(value, limit),
    };

    let same = ours.timeline.iter().zip(&theirs.timeline).filter(|(a, b)| a == b).count();
    let frames_off = ours.timeline.len().max(theirs.timeline.len()) - same;
    let counts = check("frames_off").judged(frames_off as f64, Limit::AtMost(0.0));
    Ok([picture, counts].map(|check| check.noting(format!("against {first}"))).into())
}

/// Another worker's capture is identical.
pub fn repeatable(subject: &Subject<'_>) -> Result<Check> {
    let Subject { observation, pictures, .. } = subject;
    let check = subject.check(Kind::Repeatable, "pixels_off");
    let Some(repeats) = &observation.repeats else { return Ok(check.noting("no second capture")) };
    let (first, second) = (pictures(&observation.capture(0).scene)?, pictures(&repeats.scene)?);
    Ok(check.judged(differing_pixels(&first, &second), Limit::AtMost(0.0)))
}
