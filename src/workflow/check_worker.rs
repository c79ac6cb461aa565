//! Takes a worker through the protocol, and tells its author what is wrong.

use crate::error::{Error, Fault, Result};
use crate::experiment::Name;
use crate::measure::protocol::{self, Brief, FrameTiming, Take};
use crate::measure::{Launcher, Worker};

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
    let require = |holds: bool, wrong: &str, help: &str| {
        if holds { Ok(()) } else { Err(Error::evidence(wrong).with_help(help)) }
    };
    let mut worker = launcher.start()?;
    require(
        !worker.greeting.engine.is_empty(),
        "its greeting has no `engine`",
        "say what draws, and its `version`, for the evidence",
    )?;
    passed(format!("It greets as {} {}.", worker.greeting.engine, worker.greeting.version));

    let name: Name = "check".parse().expect("a name");
    let brief = Brief {
        name: name.clone(),
        size: SIZE,
        frames: FRAMES,
        params,
        scene: None,
        instances: 0,
        atlas_bytes: 0,
    };
    passed(format!("It draws on {}.", worker.load(None, &[])?.adapter));
    if let Some(why) = worker.load(None, std::slice::from_ref(&brief))?.unsupported.get(&name) {
        passed(format!(
            "It has no scene of its own ({why}), so no frame was drawn. `harness preview` gives it one of ours."
        ));
        return Ok(());
    }

    let frames = draw(&mut worker, &name, FRAMES - 2, 2 * FRAMES, None)?;
    let is_steady = frames
        .iter()
        .zip(&frames[FRAMES as usize..])
        .all(|(first, again)| first.counts == again.counts);
    require(
        is_steady,
        "a frame has other counts the second time that it is drawn",
        "make frame n depend on n alone, and reset the counts for each frame",
    )?;
    passed("It times frames, laps its timeline, and counts the same each time.".into());

    let first = worker.capture(&name, Take::of(1))?;
    worker.capture(&name, Take::of(4))?;
    let mut other = launcher.start()?;
    other.load(None, &[brief])?;
    let is_repeatable =
        worker.capture(&name, Take::of(1))? == first && other.capture(&name, Take::of(1))? == first;
    require(
        is_repeatable,
        "frame 1 looks different when it is drawn again",
        "take time from the frame's number and not from a clock, and seed all that is random",
    )?;
    require(
        first.pixels().any(|pixel| *pixel != first[(0, 0)]),
        "its picture is all one colour",
        "read the pixels before the buffer is swapped or cleared",
    )?;
    passed("Its pictures have the size asked for, and are the same in another process.".into());

    if worker.can(protocol::PLANT) {
        let is_padded = |frame: &FrameTiming| {
            frame.update_ns as f64 >= 0.5 * (frame.submit_ns + frame.wait_ns) as f64
        };
        require(
            draw(&mut worker, &name, 0, FRAMES, Some(1.0))?.iter().all(is_padded),
            "it offers `plant`, and does not add the work",
            "keep busy for that share of each frame, and add it to update_ns",
        )?;
        passed("It adds planted work.".into());
    }
    Ok(())
}

fn draw(
    worker: &mut Worker,
    name: &Name,
    first: u32,
    count: u32,
    planted: Option<f64>,
) -> Result<Vec<FrameTiming>> {
    let mut all = Vec::new();
    worker.draw(name, first, count, planted, |frames| {
        all.extend(frames);
        Ok(())
    })?;
    Ok(all)
}
