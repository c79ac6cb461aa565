//! A comparison of an experiment's variants.

use super::contest::Contest;
use super::inputs::Loaded;
use super::{Finished, Job, Rig};
use crate::error::Result;
use crate::evidence::Lab;
use crate::record::{Purpose, Side};

pub fn run(lab: &Lab, job: &Job, rig: &Rig<'_>) -> Result<Finished> {
    let subject = Loaded::new(job.source())?;
    let contenders = vec![rig.contender(Side::Main, &subject)?];
    Contest { subject, baseline: None, purpose: Purpose::Study, quick: job.quick, contenders }
        .hold(lab, rig)
}
