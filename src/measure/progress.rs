//! How far a run has come.

use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Progress {
    pub activity: String,
    /// Of the work planned so far. With `count = "auto"`, more may be added.
    pub share: f64,
    pub time_left: Option<Duration>,
}

/// Counts work in the milliseconds that the pilot expects it to take.
pub(super) struct Meter<'a> {
    pub report: &'a dyn Fn(&Progress),
    pub activity: String,
    pub planned: f64,
    done: f64,
    started: Instant,
}

impl<'a> Meter<'a> {
    pub fn new(report: &'a dyn Fn(&Progress)) -> Self {
        Self { report, activity: String::new(), planned: 0.0, done: 0.0, started: Instant::now() }
    }

    pub fn begin(&mut self, activity: String) {
        if self.done == 0.0 {
            self.started = Instant::now();
        }
        self.activity = activity;
        self.advance(0.0);
    }

    pub fn advance(&mut self, work: f64) {
        self.done += work;
        // The pilot's pace counts for two seconds, and the real one takes over from there.
        let pace = (self.started.elapsed().as_secs_f64() + 2.0) / (self.done + 2000.0);
        let left = (self.planned - self.done).max(0.0);
        (self.report)(&Progress {
            activity: self.activity.clone(),
            share: if self.planned > 0.0 { 1.0 - left / self.planned } else { 0.0 },
            time_left: Duration::try_from_secs_f64(left * pace).ok().filter(|_| self.planned > 0.0),
        });
    }
}
