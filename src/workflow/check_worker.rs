//! Takes a worker through the protocol, and tells its author what is wrong.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use crate::error::{Error, Fault, Result};
use crate::experiment::{Backends, Name};
use crate::measure::Launcher;
use crate::measure::protocol::{CaptureRequest, Device, FrameTiming, VariantSpec};
use crate::measure::source::{Engine, Playback, Seekable, Source, Worker};
use crate::metric::Metric;
use crate::record::Side;

const SIZE: [u32; 2] = [161, 90];
const FRAMES: u32 = 6;

/// Gives `passed` each step that went well, and returns what is wrong with the first that did not.
pub fn check_worker(
    launcher: &Launcher,
    params: serde_json::Value,
    passed: &mut dyn FnMut(String),
) -> Result<()> {
    steps(launcher, params, passed).map_err(|error| match error.fault {
        Fault::Interrupted => error,
        _ => error.with_fault(Fault::Evidence),
    })
}

fn steps(
    launcher: &Launcher,
    params: serde_json::Value,
    passed: &mut dyn FnMut(String),
) -> Result<()> {
    let name: Name = "check".parse().expect("a name");
    let mut engine = Engine::new(name.clone(), launcher.clone());
    engine.specs.push(VariantSpec::new(name.clone(), SIZE, FRAMES, params));
    let build = engine.build(Side::Main)?;
    require(
        !build.engine.is_empty(),
        "its greeting has no `engine`",
        "say what draws, and its `version`, for the evidence",
    )?;
    passed(format!("It greets as {} {}.", build.engine, build.version));

    let device = Device { adapter: engine.adapters(&Backends::Best)?.remove(0), nth: 0 };
    passed(format!("It draws on {}.", device.adapter));
    if let Some(why) = engine.support(&device)?.remove(0).unsupported {
        passed(format!(
            "It has no scene of its own ({why}), so no frame was drawn. `harness preview` gives it one of ours."
        ));
        return Ok(());
    }

    let engine = Rc::new(engine);
    let start = || Seekable::start(engine.clone(), &device, vec![name.clone()]);
    let mut worker = start()?;
    let later = if worker.abilities().playback == Playback::Seek { FRAMES - 2 } else { 0 };
    let mut counts_from = |first: u32| -> Result<BTreeMap<_, _>> {
        let frames = draw(&mut worker, &name, first..first + FRAMES, None)?;
        Ok(frames.iter().map(|frame| (frame.scene_frame, frame.counts)).collect())
    };
    require(
        counts_from(0)? == counts_from(later)?,
        "a frame has other counts the second time that it is drawn",
        "make frame n depend on n alone, and reset the counts for each frame",
    )?;
    passed("It times the frames of its timeline, and counts the same each time.".into());

    if worker.abilities().captures {
        check_pictures(&mut worker, &mut start()?, &name)?;
        passed("Its pictures have the size asked for, and are the same in another process.".into());
    }
    if worker.abilities().plants {
        let is_padded = |frame: &FrameTiming| {
            frame
                .readings
                .value(Metric::Update)
                .is_none_or(|update| 3.0 * update >= frame.readings.frame_ms())
        };
        require(
            draw(&mut worker, &name, 0..FRAMES, Some(1.0))?.iter().all(is_padded),
            "it offers `plant`, and does not add the work",
            "keep busy for that share of each frame, and add it to update_ns",
        )?;
        passed("It adds planted work.".into());
    }
    Ok(())
}

fn check_pictures(worker: &mut dyn Worker, other: &mut dyn Worker, name: &Name) -> Result<()> {
    let first = worker.capture(name, CaptureRequest::of(1))?;
    worker.capture(name, CaptureRequest::of(4))?;
    let again =
        [worker.capture(name, CaptureRequest::of(1))?, other.capture(name, CaptureRequest::of(1))?];
    require(
        again.iter().all(|picture| *picture == first),
        "frame 1 looks different when it is drawn again",
        "take time from the frame's number and not from a clock, and seed all that is random",
    )?;
    require(
        first.pixels().any(|pixel| *pixel != first[(0, 0)]),
        "its picture is all one colour",
        "read the pixels before the buffer is swapped or cleared",
    )
}

fn require(holds: bool, wrong: &str, help: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::evidence(wrong).with_help(help)) }
}

fn draw(
    worker: &mut dyn Worker,
    name: &Name,
    frames: Range<u32>,
    planted: Option<f64>,
) -> Result<Vec<FrameTiming>> {
    let mut all = Vec::new();
    worker.draw(name, frames, planted, &mut |frames| {
        all.extend(frames);
        Ok(())
    })?;
    Ok(all)
}
