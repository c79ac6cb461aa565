//! A comparison of an experiment's variants.

use super::contest::Contest;
use super::{Finished, Job, Rig};
use crate::error::Result;
use crate::evidence::Lab;
use crate::record::{Purpose, Side};

pub fn run(lab: &Lab, job: &Job, rig: &Rig<'_>) -> Result<Finished> {
    let source = job.source();
    let contest = Contest {
        experiment: source.resolve()?,
        purpose: Purpose::Study,
        quick: job.quick,
        contenders: vec![rig.contender(Side::Main, source)],
        baseline: None,
    };
    contest.hold(lab, rig)
}
