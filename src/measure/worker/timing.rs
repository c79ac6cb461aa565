//! Timed frames.

use std::time::{Duration, Instant};

use super::Set;
use crate::error::Result;
use crate::measure::machine;
use crate::measure::protocol::FrameTiming;
use crate::render::{Renderer, Submitted, TIMED_FRAMES};

/// Frames are handed over this often, so that progress shows and a crash loses little.
const HANDOVER: Duration = Duration::from_millis(500);

pub(super) fn draw(
    renderer: &Renderer,
    set: &mut Set,
    first: u32,
    count: u32,
    planted: Option<f64>,
    deliver: &mut dyn FnMut(Vec<FrameTiming>) -> Result<()>,
) -> Result<()> {
    let length = set.scene.frames;
    let mut frames = (0..count).map(|step| (first % length + step) % length).peekable();
    while frames.peek().is_some() {
        let mut timings = Vec::with_capacity(count.min(TIMED_FRAMES) as usize);
        let started = Instant::now();
        for (slot, frame) in (0..TIMED_FRAMES).zip(&mut frames) {
            timings.push(time_frame(renderer, set, frame, slot, planted)?);
            if started.elapsed() > HANDOVER {
                break;
            }
        }
        let gpu_times = renderer.gpu_times(&set.stage, timings.len() as u32)?;
        for (timing, gpu) in timings.iter_mut().zip(gpu_times) {
            // The GPU's work lies between submitting and the end of the wait. Its clock may
            // run a little apart from ours, but a time far past that is a driver's fault.
            if gpu.gpu_ns.is_some_and(|time| time <= 2 * (timing.submit_ns + timing.wait_ns)) {
                timing.gpu = gpu;
            }
        }
        deliver(timings)?;
    }
    Ok(())
}

fn time_frame(
    renderer: &Renderer,
    set: &mut Set,
    frame: u32,
    slot: u32,
    planted: Option<f64>,
) -> Result<FrameTiming> {
    let Set { scene, stage, player, .. } = set;
    player.seek(scene, frame);
    let faults_before = machine::page_faults();

    let started = Instant::now();
    let list = player.advance(scene);
    let updated = Instant::now();
    let Submitted { counts, skin_time } = renderer.submit(stage, list, slot);
    let submitted = Instant::now();
    renderer.wait()?;
    let finished = Instant::now();
    let extra =
        planted.map_or(Duration::ZERO, |share| keep_busy((finished - started).mul_f64(share)));

    let if_animated = |time: Duration| scene.is_animated().then_some(time.as_nanos() as u64);
    Ok(FrameTiming {
        update_ns: (updated - started + extra).as_nanos() as u64,
        submit_ns: (submitted - updated).as_nanos() as u64,
        wait_ns: (finished - submitted).as_nanos() as u64,
        gpu: Default::default(),
        animate_ns: if_animated(list.poses.animate_time),
        skin_ns: if_animated(list.poses.skin_time + skin_time),
        activity: Some(list.activity),
        counts,
        scene_frame: frame,
        page_faults: machine::page_faults()
            .zip(faults_before)
            .map(|(after, before)| after - before),
    })
}

/// Returns how long it really took.
fn keep_busy(time: Duration) -> Duration {
    let started = Instant::now();
    while started.elapsed() < time {
        std::hint::spin_loop();
    }
    started.elapsed()
}
