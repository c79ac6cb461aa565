//! Draws frames with culling on and off, and counts the pixels that differ.

use image::RgbaImage;

use super::Set;
use crate::error::Result;
use crate::measure::protocol::Effort;
use crate::record::{CullingEvidence, Planted};
use crate::render::Renderer;
use crate::scene::{Culling, Player};

/// The control is given this many frames in which to be noticed.
const CONTROL_FRAMES: usize = 12;

/// `None` if no group is culled. `beat` is called for each frame that is drawn.
pub(super) fn compare(
    renderer: &Renderer,
    set: &mut Set,
    effort: Effort,
    beat: &mut dyn FnMut() -> Result<()>,
) -> Result<Option<CullingEvidence>> {
    let Set { scene, stage, variant, .. } = set;
    if scene.groups.iter().all(|group| group.culling == Culling::Off) {
        return Ok(None);
    }
    let scenes =
        [scene.with_culling(Culling::Off), scene.clone(), scene.with_culling(Culling::Careless)];
    let mut players = scenes.each_ref().map(Player::new);
    let (mut all, mut culled, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for frame in 0..scene.frames as usize {
        let [off, on, _] =
            [0, 1, 2].map(|which| stage.counts(players[which].advance(&scenes[which])).triangles);
        all.push(off);
        culled.push(on);
        losses.extend(players[2].lacks_any_of(&players[1]).then_some(frame));
    }

    let mut differing = |which: usize, frame: usize| -> Result<u64> {
        beat()?;
        let mut capture = |which: usize| {
            renderer.capture(stage, players[which].list_at(&scenes[which], frame as u32))
        };
        Ok(differing_pixels(&capture(0)?, &capture(which)?))
    };
    // Where nothing is culled, the two frames are the same commands.
    let candidates: Vec<usize> =
        (0..all.len()).filter(|frame| culled[*frame] < all[*frame]).collect();
    let frames = match variant.settings.quality.every.0 {
        Some(every) => candidates.iter().copied().step_by(every as usize).collect(),
        None => affordable(&candidates, &culled, effort.frames(2 * all[0], scene.size)),
    };
    let value = frames.iter().map(|frame| differing(1, *frame)).sum::<Result<u64>>()?;

    losses.reverse();
    let mut noticed = spread(&losses, CONTROL_FRAMES).map(|frame| differing(2, frame));
    let control = noticed.find(|pixels| !matches!(pixels, Ok(0))).transpose()?.unwrap_or(0);
    Ok(Some(CullingEvidence {
        pixels: Planted { value, control },
        frames: frames.len() as u32,
        frames_culled: candidates.len() as u32,
    }))
}

/// Bounds that are too tight show first just before an instance comes in, and just after it has
/// left. So those frames get up to half of `most`, and the rest is spread evenly.
fn affordable(candidates: &[usize], triangles: &[u64], most: usize) -> Vec<usize> {
    let is_edge = |frame: &usize| {
        triangles[frame.saturating_sub(1)..].iter().take(3).any(|other| *other > triangles[*frame])
    };
    let (edges, others): (Vec<usize>, Vec<usize>) =
        candidates.iter().partition(|frame| is_edge(frame));
    let mut frames: Vec<usize> =
        spread(&edges, most.saturating_sub(others.len().min(most / 2))).collect();
    frames.extend(spread(&others, most - frames.len()));
    frames.sort_unstable();
    frames
}

fn spread(frames: &[usize], most: usize) -> impl Iterator<Item = usize> {
    let count = most.min(frames.len());
    (0..count).map(move |at| frames[at * frames.len() / count])
}

fn differing_pixels(a: &RgbaImage, b: &RgbaImage) -> u64 {
    a.pixels().zip(b.pixels()).filter(|(a, b)| a != b).count() as u64
}
