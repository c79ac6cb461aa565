//! The controls of the timing itself: an identical twin, and a copy with planted work.

use super::gate::AUTOMATIC_TRIALS;
use super::inputs::LoadedExperiment;
use super::measurement::Measurement;
use super::{Finished, Job, Runner};
use crate::error::{Error, Result};
use crate::evidence::Lab;
use crate::experiment::Name;
use crate::measure::Contender;
use crate::record::{Purpose, Side};

/// Enough to estimate the noise to within about a fifth.
const TRIALS: &str = "trials.count=24";
/// The planted work, in margins, and its least size.
const PLANTED_MARGINS: f64 = 2.5;
const LEAST_PLANTED: f64 = 0.05;

/// Calibrates on `variant`, or on the file's baseline.
pub fn calibrate(
    lab: &Lab,
    job: &Job,
    variant: Option<&Name>,
    runner: &Runner<'_>,
) -> Result<Finished> {
    let subject =
        LoadedExperiment::new(job.over(&job.file, &[&AUTOMATIC_TRIALS[..], &[TRIALS]].concat()))?;
    let experiment = &subject.experiment;
    let variant = variant.unwrap_or(&experiment.baseline).clone();
    if experiment.variant(&variant).is_none() {
        let names: Vec<_> =
            experiment.variants.iter().map(|variant| variant.name.as_str()).collect();
        return Err(Error::input(format!("unknown variant `{variant}`"))
            .with_help(format!("the file has: {}", names.join(", "))));
    }
    let planted = (experiment.settings.gate.margin.frame() * PLANTED_MARGINS).max(LEAST_PLANTED);
    let main = runner.contender(Side::Main, &subject)?;
    let twin = Contender { side: Side::Twin, ..main.clone() };
    let planted = Contender { side: Side::Planted, planted: Some(planted), ..main.clone() };
    let purpose = Purpose::Calibration { variant };
    Measurement {
        subject,
        baseline: None,
        purpose,
        quick: job.quick,
        contenders: vec![main, twin, planted],
    }
    .run(lab, runner)
}
