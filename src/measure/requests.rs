//! The coordinator's end of the protocol: requests, and the replies that fit them.

use std::ops::Range;
use std::time::Instant;

use image::RgbImage;

use super::process::{Launcher, Process};
use super::protocol::{self, CaptureRequest, FrameTiming, Greeting, Reply, Request};
use crate::error::{Error, Result};
use crate::evidence::pictures;
use crate::experiment::Name;
use crate::metric::Metric;

const MOST_TRIANGLES: u64 = 1 << 40;

/// Dropping it ends the worker's process, and any that it started.
pub(super) struct Client {
    pub greeting: Greeting,
    process: Process,
}

impl Client {
    pub fn start(launcher: &Launcher) -> Result<Self> {
        let mut process = Process::spawn(launcher)?;
        let greeting: Greeting = process.receive_greeting()?;
        if !greeting.protocols.contains(&protocol::VERSION) {
            return Err(Error::input(format!(
                "{} speaks protocol {:?}, and this harness speaks {}",
                launcher.program.display(),
                greeting.protocols,
                protocol::VERSION
            )));
        }
        Ok(Self { greeting, process })
    }

    pub fn failure(&self, what: &str) -> Error {
        self.process.failure(what)
    }

    /// Sends a request, whose reply `expected` must accept.
    pub fn ask<T>(
        &mut self,
        request: Request,
        expected: impl FnOnce(Reply) -> Option<T>,
    ) -> Result<T> {
        self.process.send(&request)?;
        self.receive(expected)
    }

    fn receive<T>(&mut self, expected: impl FnOnce(Reply) -> Option<T>) -> Result<T> {
        let mut reply = Reply::Working;
        while reply == Reply::Working {
            reply = self.process.receive()?;
        }
        if let Reply::Failed { fault, message, help } = reply {
            let mut error = Error::new(fault, message);
            error.help = help;
            return Err(error);
        }
        expected(reply).ok_or_else(|| self.failure("gave a reply that does not fit its request"))
    }

    /// With the length of the `timeline`, each frame must also be the one that was asked for.
    pub fn draw(
        &mut self,
        variant: &Name,
        mut frames: Range<u32>,
        planted: Option<f64>,
        timeline: Option<u32>,
        take: &mut dyn FnMut(&[FrameTiming]) -> Result<()>,
    ) -> Result<()> {
        let (first, count) = (frames.start, frames.len() as u32);
        let (started, mut claimed) = (Instant::now(), 0.0);
        self.process.send(&Request::Draw { variant: variant.clone(), first, count, planted })?;
        while !frames.is_empty() {
            let left = frames.len();
            let timings = self.receive(|reply| match reply {
                Reply::Frames { frames } if (1..=left).contains(&frames.len()) => Some(frames),
                _ => None,
            })?;
            for (timing, frame) in timings.iter().zip(&mut frames) {
                claimed += timing.readings.frame_ms() / 1e3;
                let (expected, elapsed) =
                    (timeline.map(|length| frame % length), started.elapsed());
                if let Some(fault) = impossible(timing, expected, claimed, elapsed.as_secs_f64()) {
                    return Err(self.failure(&format!("sent impossible numbers: {fault}")));
                }
            }
            take(&timings)?;
        }
        Ok(())
    }

    pub fn capture(&mut self, variant: &Name, capture: CaptureRequest) -> Result<RgbImage> {
        let path = self.process.scratch().join("capture.png");
        let request = Request::Capture { variant: variant.clone(), capture, path: path.clone() };
        self.ask(request, |reply| (reply == Reply::Captured).then_some(()))?;
        let picture = pictures::read(&path).map_err(|error| {
            self.failure(&format!("wrote no PNG file that can be read: {error}"))
        })?;
        // A worker that writes nothing next time must not pass with this one.
        let _ = std::fs::remove_file(&path);
        Ok(picture.into_rgb8())
    }
}

/// What is wrong with a frame, after which a worker has `claimed` so many of the seconds `elapsed`.
fn impossible(
    frame: &FrameTiming,
    expected: Option<u32>,
    claimed: f64,
    elapsed: f64,
) -> Option<String> {
    // A browser rounds its clock, and two clocks may run a little apart.
    let most = 1.1 * elapsed + 0.01;
    let passed = || format!("and only {elapsed:.3} s have passed; times are in nanoseconds");
    let FrameTiming { readings, counts, scene_frame, .. } = frame;
    Some(if readings.frame_ms() == 0.0 {
        "a frame took no time".into()
    } else if claimed > most {
        format!("its frames add up to {claimed:.3} s, {}", passed())
    } else if let Some(time) = readings.get(Metric::Gpu).filter(|ns| *ns as f64 / 1e9 > 2.0 * most)
    {
        format!("gpu_ns is {time}, {}", passed())
    } else if let Some(counts) = counts.filter(|counts| counts.triangles > MOST_TRIANGLES) {
        format!("a frame has {} triangles", counts.triangles)
    } else {
        let number = expected.filter(|number| number != scene_frame)?;
        format!("scene_frame is {scene_frame} where it should be {number}")
    })
}
