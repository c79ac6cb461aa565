//! A comparison of an experiment's variants.

use super::inputs::LoadedExperiment;
use super::measurement::Measurement;
use super::{Finished, Job, Runner};
use crate::error::Result;
use crate::evidence::Lab;
use crate::record::{Purpose, Side};

pub fn run(lab: &Lab, job: &Job, runner: &Runner<'_>) -> Result<Finished> {
    let subject = LoadedExperiment::new(job.source())?;
    let contenders = vec![runner.contender(Side::Main, &subject)?];
    Measurement { subject, baseline: None, purpose: Purpose::Study, quick: job.quick, contenders }
        .run(lab, runner)
}
