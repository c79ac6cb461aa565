//! Draws frames with culling on and off, and counts the pixels that differ.

use super::prepared::PreparedVariant;
use crate::error::Result;
use crate::measure::protocol::Effort;
use crate::record::{CullingEvidence, Planted};
use crate::render::Renderer;
use crate::scene::{DrawList, Player, Scene, faults, probes};

/// The control is given this many frames in which to be noticed.
const CONTROL_FRAMES: usize = 12;

struct Playback {
    player: Player,
    scene: Scene,
}

impl Playback {
    /// With culling off, as given, and with its fault planted.
    fn of_each_culling(scene: &Scene) -> [Self; 3] {
        [scene.without_culling(), scene.clone(), faults::with_point_bounds(scene)]
            .map(|scene| Self { player: Player::new(&scene), scene })
    }

    fn list_at(&mut self, frame: usize) -> &DrawList {
        self.player.list_at(&self.scene, frame as u32)
    }
}

/// `None` if no group is culled. `heartbeat` is called for each frame that is drawn.
pub(super) fn compare(
    renderer: &Renderer,
    prepared: &mut PreparedVariant,
    effort: Effort,
    heartbeat: &mut dyn FnMut() -> Result<()>,
) -> Result<Option<CullingEvidence>> {
    let PreparedVariant { scene, gpu_scene, variant, .. } = prepared;
    if !scene.groups.iter().any(|group| group.culling.is_on()) {
        return Ok(None);
    }
    let [mut off, mut on, mut faulty] = Playback::of_each_culling(scene);
    let (mut all, mut culled, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for frame in 0..scene.frames as usize {
        all.push(gpu_scene.counts(off.list_at(frame)).triangles);
        culled.push(gpu_scene.counts(on.list_at(frame)).triangles);
        faulty.list_at(frame);
        losses.extend(faulty.player.lacks_any_of(&on.player).then_some(frame));
    }

    let mut differing = |a: &mut Playback, b: &mut Playback, frame: usize| -> Result<u64> {
        heartbeat()?;
        let picture = renderer.capture(gpu_scene, a.list_at(frame))?;
        let other = renderer.capture(gpu_scene, b.list_at(frame))?;
        Ok(picture.pixels().zip(other.pixels()).filter(|(a, b)| a != b).count() as u64)
    };
    // Where nothing is culled, the two frames are the same commands.
    let candidates: Vec<usize> =
        (0..all.len()).filter(|frame| culled[*frame] < all[*frame]).collect();
    let frames = match variant.settings.quality.every.0 {
        Some(every) => candidates.iter().copied().step_by(every as usize).collect(),
        None => affordable(&candidates, &culled, effort.frames(2 * all[0], scene.size)),
    };
    let mut pixels = Planted { value: 0, control: 0 };
    for frame in &frames {
        pixels.value += differing(&mut off, &mut on, *frame)?;
    }
    losses.reverse();
    for frame in spread(&losses, CONTROL_FRAMES) {
        pixels.control = differing(&mut off, &mut faulty, frame)?;
        if pixels.control > 0 {
            break;
        }
    }
    // On this path nothing comes near the picture's edge, so a camera of our own puts it there.
    if pixels.control == 0 {
        let last = scene.frames as usize - 1;
        for probe in probes::at_edges(scene) {
            let [mut off, mut on, mut faulty] = Playback::of_each_culling(&probe);
            pixels.value += differing(&mut off, &mut on, last)?;
            pixels.control = differing(&mut off, &mut faulty, last)?;
            if pixels.control > 0 {
                break;
            }
        }
    }
    Ok(Some(CullingEvidence {
        pixels,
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
