//! Was the right thing drawn?

use image::{RgbImage, imageops};

use super::{Check, Kind, Limit, Subject};
use crate::analysis::flip::{ErrorMap, Mask, SAME_PICTURE};
use crate::analysis::quality::Shot;
use crate::error::Result;
use crate::experiment::Variant;
use crate::record::{Activity, Arm, Counts};

/// A card's error may be this much. Soft or very fine models are never matched so well, so it may
/// also be this share of an upside-down card's.
const CARD_FLIP: f64 = 0.3;
const SHARE_OF_FLIPPED: f64 = 0.75;
/// A patch is a thin band of fine detail, which looks much alike either way up.
const SHARE_OF_FLIPPED_PATCH: f64 = 0.95;
/// Other engines light each pixel where we light each vertex, and filter in their own ways.
const SAME_SCENE: f64 = 0.12;
const FEWEST_PIXELS: f64 = 16.0;

fn differing_pixels(a: &RgbImage, b: &RgbImage) -> f64 {
    Mask::of_differences(a, b, a).count() as f64
}

/// A card looks like the mesh that it replaces. Control: the atlas flipped.
pub fn atlas_orientation(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let check = subject.check(Kind::AtlasOrientation, "flip_covered");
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
        let card = mesh.score(&shot(&atlas.card)?, 0)?.0.covered;
        let flipped = mesh.score(&shot(&atlas.flipped_card)?, 0)?.0.covered;
        let group =
            subject.settings().and_then(|settings| settings.groups.get(&atlas.group)?.get());
        let is_patch =
            group.and_then(|group| group.impostor.get()).is_some_and(|spec| spec.patch > 0.0);
        let share = if is_patch { SHARE_OF_FLIPPED_PATCH } else { SHARE_OF_FLIPPED };
        let check = check.clone().in_group(&atlas.group);
        Ok(match card {
            Some(card) => check.judged(
                card,
                Limit::AtMost(CARD_FLIP.max(share * flipped.unwrap_or(0.0))),
                flipped,
            ),
            None => check.noting("the model cannot be seen from the side"),
        })
    });
    checks.collect()
}

/// Some capture shows the instances. Control: the scene without them, by another worker.
pub fn picture(subject: &Subject<'_>) -> Result<Check> {
    let Subject { observation, pictures, .. } = subject;
    let check = subject.check(Kind::Picture, "pixels");
    if observation.instances == 0 && subject.is_foreign() {
        // Its scene is its own, so all that can be asked is more than one colour.
        let varied = |picture: &RgbImage| {
            picture.pixels().filter(|pixel| **pixel != picture[(0, 0)]).count() as f64
        };
        let picture = pictures(&observation.capture(0).scene)?;
        let blank = RgbImage::new(picture.width(), picture.height());
        return Ok(check.judged(
            varied(&picture),
            Limit::AtLeast(FEWEST_PIXELS),
            Some(varied(&blank)),
        ));
    }
    if observation.instances == 0 {
        return Ok(check.noting("no instances"));
    }
    let background = pictures(&observation.capture(0).background)?;
    let without =
        observation.repeats.as_ref().map(|repeats| pictures(&repeats.background)).transpose()?;
    let control = without.map(|without| differing_pixels(&without, &background));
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
    let check = check.judged(shown, Limit::AtLeast(FEWEST_PIXELS), control);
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
        Some(swap) => check.judged(swap.value, Limit::AtMost(0.0), Some(swap.control)),
        None if observation.timeline.len() > 2 => check.noting("it was not recorded"),
        None => check.noting("nothing moves"),
    }
}

/// Another engine draws our scene as we do. Control: its capture flipped.
pub fn same_scene(subject: &Subject<'_>) -> Result<Option<Check>> {
    let Some(ours) = &subject.observation.ours else { return Ok(None) };
    let (ours, theirs) = (
        Shot::load(ours, subject.pictures)?,
        Shot::load(subject.observation.capture(0), subject.pictures)?,
    );
    let flipped = Shot {
        scene: imageops::flip_vertical(&theirs.scene),
        background: imageops::flip_vertical(&theirs.background),
    };
    let [error, control] =
        [ours.score(&theirs, 0)?, ours.score(&flipped, 0)?].map(|(score, _)| score.severity());
    Ok(Some(subject.check(Kind::SameScene, "flip").judged(
        error,
        Limit::AtMost(SAME_SCENE),
        Some(control),
    )))
}

/// Our count of triangles is the driver's. Control: one instance dropped behind our back.
pub fn triangle_count(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::TriangleCount, "triangles_off");
    let Some(tally) = subject.observation.tally else {
        return check.noting("the adapter has no pipeline statistics");
    };
    let off = |driver: u64| tally.submitted.abs_diff(driver) as f64;
    check
        .judged(off(tally.driver), Limit::AtMost(0.0), tally.driver_with_one_dropped.map(off))
        .noting(format!("we count {}, the driver {}", tally.submitted, tally.driver))
}

/// Each further backend draws what the first one does. Controls: one capture flipped, and one
/// frame's count off by one.
pub fn backends_agree(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let Subject { run, observation: ours, pictures, .. } = subject;
    let check = |metric| subject.check(Kind::BackendsAgree, metric);
    let first = match run.info.backends.as_slice() {
        [first, _, ..] => first.adapter.backend,
        _ => return Ok(vec![check("flip_mean").noting("only one backend was run")]),
    };
    let theirs = run.observation(&Arm { backend: first, ..ours.arm.clone() });
    let Some(theirs) = theirs.filter(|_| first != ours.arm.backend) else { return Ok(Vec::new()) };

    let (reference, capture) =
        (pictures(&theirs.capture(0).scene)?, pictures(&ours.capture(0).scene)?);
    let error = |picture: &RgbImage| ErrorMap::between(&reference, picture).map(|map| map.mean());
    let flipped = error(&imageops::flip_vertical(&capture))?;

    let frames_off = |timeline: &[Counts]| {
        let same = timeline.iter().zip(&theirs.timeline).filter(|(a, b)| a == b).count();
        (timeline.len().max(theirs.timeline.len()) - same) as f64
    };
    let mut miscounted = ours.timeline.clone();
    miscounted.iter_mut().take(1).for_each(|counts| counts.triangles ^= 1);

    let checks = [
        check("flip_mean").judged(error(&capture)?, Limit::AtMost(SAME_PICTURE), Some(flipped)),
        check("frames_off").judged(
            frames_off(&ours.timeline),
            Limit::AtMost(0.0),
            Some(frames_off(&miscounted)),
        ),
    ];
    Ok(checks.map(|check| check.noting(format!("against {first}"))).into())
}

/// Another worker's capture is identical. Control: one pixel changed by one step.
pub fn repeatable(subject: &Subject<'_>) -> Result<Check> {
    let Subject { observation, pictures, .. } = subject;
    let check = subject.check(Kind::Repeatable, "pixels_off");
    let Some(repeats) = &observation.repeats else { return Ok(check.noting("no second capture")) };
    let (first, mut second) = (pictures(&observation.capture(0).scene)?, pictures(&repeats.scene)?);
    let off = differing_pixels(&first, &second);
    second[(0, 0)][0] ^= 1;
    Ok(check.judged(off, Limit::AtMost(0.0), Some(differing_pixels(&first, &second))))
}
