//! Timed frames.

use std::time::{Duration, Instant};

use super::prepared::PreparedVariant;
use crate::error::Result;
use crate::measure::machine;
use crate::measure::protocol::FrameTiming;
use crate::metric::Metric;
use crate::record::Readings;
use crate::render::{Renderer, Submitted, TIMED_FRAMES};

/// Frames are handed over this often, so that progress shows and a crash loses little.
const HANDOVER: Duration = Duration::from_millis(500);

pub(super) fn draw(
    renderer: &Renderer,
    prepared: &mut PreparedVariant,
    first: u32,
    count: u32,
    planted: Option<f64>,
    deliver: &mut dyn FnMut(Vec<FrameTiming>) -> Result<()>,
) -> Result<()> {
    let length = prepared.scene.frames;
    let mut frames = (0..count).map(|step| (first % length + step) % length).peekable();
    while frames.peek().is_some() {
        let mut timings = Vec::with_capacity(count.min(TIMED_FRAMES) as usize);
        let started = Instant::now();
        for (slot, frame) in (0..TIMED_FRAMES).zip(&mut frames) {
            timings.push(time_frame(renderer, prepared, frame, slot, planted)?);
            if started.elapsed() > HANDOVER {
                break;
            }
        }
        let gpu_times = renderer.gpu_times(&prepared.gpu_scene, timings.len() as u32)?;
        for (timing, gpu) in timings.iter_mut().zip(gpu_times) {
            // The GPU's work lies between submitting and the end of the wait. Its clock may
            // run a little apart from ours, but a time far past that is a driver's fault.
            let timed = gpu.into_iter().fold(timing.readings, |all, (of, time)| all.with(of, time));
            let host: u64 =
                [Metric::Submit, Metric::Wait].iter().filter_map(|of| timed.get(*of)).sum();
            if timed.get(Metric::Gpu).is_some_and(|time| time <= 2 * host) {
                timing.readings = timed;
            }
        }
        deliver(timings)?;
    }
    Ok(())
}

fn time_frame(
    renderer: &Renderer,
    prepared: &mut PreparedVariant,
    frame: u32,
    slot: u32,
    planted: Option<f64>,
) -> Result<FrameTiming> {
    let PreparedVariant { scene, gpu_scene, player, .. } = prepared;
    player.seek(scene, frame);
    let faults_before = machine::page_faults();

    let started = Instant::now();
    let list = player.advance(scene);
    let updated = Instant::now();
    let Submitted { counts, skin_time } = renderer.submit(gpu_scene, list, slot);
    let submitted = Instant::now();
    renderer.wait()?;
    let finished = Instant::now();
    let extra =
        planted.map_or(Duration::ZERO, |share| keep_busy((finished - started).mul_f64(share)));

    let faults = machine::page_faults().zip(faults_before).map(|(after, before)| after - before);
    let ns = |time: Duration| time.as_nanos() as u64;
    let if_animated = |time: Duration| scene.is_animated().then_some(ns(time));
    let readings = Readings::of(Metric::Update, ns(updated - started + extra))
        .with(Metric::Submit, ns(submitted - updated))
        .with(Metric::Wait, ns(finished - submitted))
        .with(Metric::Animate, if_animated(list.poses.animate_time))
        .with(Metric::Skin, if_animated(list.poses.skin_time + skin_time))
        .with(Metric::PageFaults, faults);
    Ok(FrameTiming {
        readings,
        activity: Some(list.activity),
        counts: Some(counts),
        scene_frame: frame,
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
