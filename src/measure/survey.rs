//! What is taken from a worker outside the trials: pictures, counts, and a pilot's timing.

use super::Worker;
use super::protocol::{Effort, Inspection};
use crate::error::Result;
use crate::evidence::Draft;
use crate::experiment::Name;
use crate::record::{Arm, Captures, Observation};

const MOVING_CAPTURES: u32 = 4;
const PILOT_MS: f64 = 80.0;

pub fn observe(
    worker: &mut Worker,
    arm: &Arm,
    effort: Effort,
    draft: &mut Draft,
) -> Result<Observation> {
    let stem = arm.file_stem();
    let census = worker.count(&arm.variant)?;
    let keep = if arm.side.is_subject() { Draft::add_picture } else { Draft::share_picture };
    let first = worker.capture(&arm.variant, 0, true)?;
    let first_path = keep(draft, format!("captures/{stem}.png"), &first)?;
    let last = census.timeline.len() as u32 - 1;
    let frames = (0..if last > 0 { MOVING_CAPTURES } else { 1 })
        .map(|part| last * part / (MOVING_CAPTURES - 1));
    let captures = frames.map(|frame| {
        captures(worker, arm, frame, &format!("captures/{stem}/frame-{frame}"), draft)
    });
    let mut captures: Vec<Captures> = captures.collect::<Result<_>>()?;
    captures[0].scene = first_path;
    let Inspection { tally, mut atlases, raycasts, culling, crowd } = if arm.side.is_subject() {
        worker.inspect(&arm.variant, Some(effort))?
    } else {
        Inspection::default()
    };
    for atlas in &mut atlases {
        let path = format!("atlases/{stem}/{}.png", atlas.group.file_stem());
        atlas.atlas = draft.add_picture(path, &worker.picture(&atlas.atlas)?)?;
        for name in atlas.pictures_mut() {
            *name =
                draft.share_picture(format!("controls/{stem}/{name}"), &worker.picture(name)?)?;
        }
    }
    Ok(Observation {
        size: [first.width(), first.height()],
        arm: arm.clone(),
        instances: census.instances,
        atlas_bytes: census.atlas_bytes,
        timeline: census.timeline,
        captures,
        activity: census.activity,
        culling,
        crowd,
        repeats: None,
        tally,
        atlases,
        raycasts: raycasts.into_iter().map(|raycast| draft.add_raycast(raycast)).collect(),
    })
}

/// Takes an arm's captures again.
pub fn repeat(worker: &mut Worker, arm: &Arm, draft: &mut Draft) -> Result<Captures> {
    captures(worker, arm, 0, &format!("controls/{}/repeated", arm.file_stem()), draft)
}

/// Stores them under `stem`, unless the run has the same pictures already.
fn captures(
    worker: &mut Worker,
    arm: &Arm,
    frame: u32,
    stem: &str,
    draft: &mut Draft,
) -> Result<Captures> {
    let mut capture = |suffix, instances| {
        draft.share_picture(
            format!("{stem}{suffix}.png"),
            &worker.capture(&arm.variant, frame, instances)?,
        )
    };
    Ok(Captures { frame, scene: capture("", true)?, background: capture("-background", false)? })
}

/// A rough frame time in milliseconds, to size the trials by. It is not evidence.
pub fn pilot(worker: &mut Worker, variant: &Name) -> Result<f64> {
    let mut count = 1;
    loop {
        let mut total_ms = 0.0;
        worker.draw(variant, 0, count, None, |frames| {
            let times =
                frames.iter().flat_map(|frame| [frame.update_ns, frame.submit_ns, frame.wait_ns]);
            total_ms += times.map(|time| time as f64 / 1e6).sum::<f64>();
            Ok(())
        })?;
        if total_ms >= PILOT_MS || count >= 4096 {
            return Ok(total_ms / f64::from(count));
        }
        count *= 2;
    }
}
