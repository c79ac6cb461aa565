//! Image error and popping along the timeline. It is untimed, and only the worst frames are kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use image::{RgbImage, imageops};
use rayon::prelude::*;

use super::protocol::CaptureRequest;
use super::source::Worker;
use super::workers::Workers;
use crate::analysis::flip::{ErrorMap, TILE};
use crate::analysis::quality::Shot;
use crate::error::Result;
use crate::evidence::RunWriter;
use crate::record::{Activity, Arm, FrameScore, Pair, PathScores, Planted, Pops};

/// A clip of a pop is a square of this side, over this many frames before it and after.
const CLIP_SIDE: u32 = 128;
const CLIP_REACH: u32 = 3;
/// A thorough search for the worst pop takes this many further frames at most.
const MOST_SEARCHED: usize = 600;

/// The scores of each pair of an arm and its reference, at each of `frames`.
pub fn score(
    workers: &mut Workers,
    pairs: &[(Arm, Arm)],
    frames: &[u32],
    mut on_frame: impl FnMut(&mut Workers, u32, &BTreeMap<&Arm, Shot>) -> Result<()>,
) -> Result<Vec<Vec<FrameScore>>> {
    let mut scores = vec![Vec::new(); pairs.len()];
    for &frame in frames {
        let mut shots = BTreeMap::new();
        for arm in pairs.iter().flat_map(|(arm, reference)| [arm, reference]) {
            if !shots.contains_key(arm) {
                shots.insert(arm, workers.of(arm).shoot(&arm.variant, frame)?);
            }
        }
        let scored = pairs.par_iter().zip(&mut scores).map(|((arm, reference), scores)| {
            shots[reference].score(&shots[arm], frame).map(|(score, _)| scores.push(score))
        });
        scored.collect::<Result<()>>()?;
        on_frame(workers, frame, &shots)?;
    }
    Ok(scores)
}

/// The FLIP of the worst tile between `picture` and the same frame with the choices of the one
/// before, and that tile's corner.
pub fn pop(
    worker: &mut dyn Worker,
    arm: &Arm,
    request: CaptureRequest,
    picture: &RgbImage,
) -> Result<(f64, [u32; 2])> {
    let lagging = worker.capture(&arm.variant, CaptureRequest { lags: true, ..request })?;
    Ok(ErrorMap::between(picture, &lagging)?.worst_tile())
}

/// Adds paths and pops to the observations of the arms of `pairs`.
pub fn follow(
    workers: &mut Workers,
    pairs: &[(Arm, Arm)],
    frames: &[u32],
    is_thorough: &dyn Fn(&Arm) -> bool,
    writer: &mut RunWriter,
    beat: &mut dyn FnMut(u32),
) -> Result<()> {
    let can_pop = |arm: &&Arm| arm.side.is_subject() && workers.of(arm).abilities().lags;
    let mut pops: BTreeMap<&Arm, Vec<_>> =
        pairs.iter().map(|(arm, _)| arm).filter(can_pop).map(|arm| (arm, Vec::new())).collect();
    let scores = score(workers, pairs, frames, |workers, frame, shots| {
        beat(frame);
        pops.iter_mut().try_for_each(|(arm, pops)| {
            pop(workers.of(arm), arm, CaptureRequest::of(frame), &shots[*arm].scene)
                .map(|(pop, tile)| pops.push((frame, pop, tile)))
        })
    })?;

    for ((arm, reference), frames) in pairs.iter().zip(scores) {
        let frame = frames[FrameScore::worst(&frames)].frame;
        let mut keep = |arm: &Arm| {
            let picture = workers.of(arm).capture(&arm.variant, CaptureRequest::of(frame))?;
            writer.share_picture(
                format!("captures/{}/frame-{frame}.png", arm.file_stem()),
                &picture.into(),
            )
        };
        let worst = Pair { frame, scene: keep(arm)?, reference: keep(reference)? };
        writer.observation(arm).paths.push(PathScores {
            reference: reference.clone(),
            frames,
            worst,
        });
    }
    for (arm, pops) in pops {
        let (worker, timeline) = (workers.of(arm), writer.observation(arm).activity.len() as u32);
        let between = frames_between(&writer.observation(arm).activity, frames, is_thorough(arm));
        let between = between.into_iter().map(|frame| {
            beat(frame);
            let picture = worker.capture(&arm.variant, CaptureRequest::of(frame))?;
            pop(worker, arm, CaptureRequest::of(frame), &picture)
                .map(|(pop, tile)| (frame, pop, tile))
        });
        let between = between.collect::<Result<Vec<_>>>()?;
        let worst = pops
            .iter()
            .chain(&between)
            .filter(|(_, pop, _)| *pop > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let clip = worst.map(|&(frame, _, tile)| {
            writer.add_clip(
                format!("pops/{}.png", arm.file_stem()),
                &clip(worker, arm, frame, tile, timeline)?,
            )
        });
        let clip = clip.transpose()?;
        let fullest = writer
            .observation(arm)
            .paths
            .iter()
            .flat_map(|path| &path.frames)
            .max_by_key(|score| score.pixels);
        let swap = fullest
            .filter(|_| timeline > 2)
            .map(|score| forced_swap(worker, arm, score.frame.clamp(1, timeline - 2)));
        let [frames, between] = [pops, between]
            .map(|pops| pops.into_iter().map(|(frame, pop, _)| (frame, pop)).collect());
        writer.observation(arm).pops =
            Some(Pops { frames, between, clip, swap: swap.transpose()? });
    }
    Ok(())
}

/// Where else to look for the worst pop, in order. Frames with the most switches are taken first.
///
/// A thorough search takes frames with no switch too, since a card pops when its view changes.
/// Any other takes one frame for each of `compared` that has no switch, so rare ones are all seen.
fn frames_between(activity: &[Activity], compared: &[u32], is_thorough: bool) -> Vec<u32> {
    let switches = |frame: u32| activity.get(frame as usize).map_or(0, |frame| frame.switches);
    let mut frames: Vec<u32> = (0..activity.len() as u32)
        .filter(|frame| compared.binary_search(frame).is_err())
        .filter(|frame| is_thorough || switches(*frame) > 0)
        .collect();
    let quiet = compared.iter().filter(|frame| switches(**frame) == 0).count();
    frames.sort_by_key(|frame| Reverse(switches(*frame)));
    frames.truncate(if is_thorough { MOST_SEARCHED } else { quiet });
    frames.sort_unstable();
    frames
}

/// The pop at full detail just before a swap of every instance, and at that swap.
fn forced_swap(worker: &mut dyn Worker, arm: &Arm, frame: u32) -> Result<Planted<f64>> {
    let mut pop_with = |swap_at: u32| -> Result<f64> {
        let request = CaptureRequest { swap_at: Some(swap_at), ..CaptureRequest::of(frame) };
        let picture = worker.capture(&arm.variant, request)?;
        Ok(pop(worker, arm, request, &picture)?.0)
    };
    Ok(Planted { value: pop_with(frame + 1)?, control: pop_with(frame)? })
}

fn clip(
    worker: &mut dyn Worker,
    arm: &Arm,
    frame: u32,
    tile: [u32; 2],
    timeline: u32,
) -> Result<Vec<RgbImage>> {
    let frames =
        (frame.saturating_sub(CLIP_REACH)..timeline.min(frame + CLIP_REACH)).map(|frame| {
            let picture = worker.capture(&arm.variant, CaptureRequest::of(frame))?;
            let start = |tile: u32, length: u32| {
                (tile + TILE / 2)
                    .saturating_sub(CLIP_SIDE / 2)
                    .min(length.saturating_sub(CLIP_SIDE))
            };
            let (x, y) = (start(tile[0], picture.width()), start(tile[1], picture.height()));
            Ok(imageops::crop_imm(&picture, x, y, CLIP_SIDE, CLIP_SIDE).to_image())
        });
    frames.collect()
}
