//! A candidate and a baseline, measured in turn in one job.

use std::path::PathBuf;

use super::engines::Commands;
use super::inputs::LoadedExperiment;
use super::measurement::Measurement;
use super::{Finished, Job, Runner};
use crate::analysis::design::Design;
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::Lab;
use crate::experiment::{Backends, Experiment, ExperimentFile, Name, NoAssets};
use crate::measure::Contender;
use crate::measure::source::OurRenderer;
use crate::record::{Purpose, Side};

pub(super) const AUTOMATIC_TRIALS: [&str; 5] = [
    "trials.count=auto",
    "trials.warmup=auto",
    "trials.frames=auto",
    "trials.burst=auto",
    "trials.order=random",
];

/// How the baseline differs from the candidate. With none of these, it is the candidate again.
#[derive(Clone, Debug, Default)]
pub struct Against {
    /// Another `harness` binary.
    pub binary: Option<PathBuf>,
    /// Another experiment file, whose variants are matched by name.
    pub file: Option<ExperimentFile>,
    /// Other builds of some engines.
    pub engines: Commands,
}

/// `drill` slows the candidate by that share, to show that the gate can fail.
pub fn gate(
    lab: &Lab,
    job: &Job,
    against: &Against,
    drill: Option<f64>,
    runner: &Runner<'_>,
) -> Result<Finished> {
    let trials_replaced = !can_decide(&job.source().resolve(&mut NoAssets)?, &job.file);
    let presets = if trials_replaced { &AUTOMATIC_TRIALS[..] } else { &[] };
    let subject = LoadedExperiment::new(job.over(&job.file, presets))?;
    let other = against
        .file
        .as_ref()
        .map(|file| LoadedExperiment::new(job.over(file, presets)))
        .transpose()?;
    let candidate = Contender { planted: drill, ..runner.contender(Side::Candidate, &subject)? };
    let (experiment, theirs) = (&subject.experiment, other.as_ref().unwrap_or(&subject));
    let baseline = baseline(theirs, against, runner)?;
    let theirs = &theirs.experiment;
    let variants: Vec<Name> =
        names(experiment).into_iter().filter(|name| theirs.variant(name).is_some()).collect();
    if variants.is_empty() {
        return Err(Error::input("the two files have no variant in common")
            .with_help("a gate compares variants of the same name"));
    }
    let is_mixed =
        |name: &&Name| candidate.uses_renderer_for(name) != baseline.uses_renderer_for(name);
    if let Some(name) = variants.iter().find(is_mixed) {
        return Err(Error::input(format!(
            "`{name}` is drawn by another engine in only one of the files"
        ))
        .with_help("compare engines with `harness run`"));
    }
    if against.binary.is_some() && !variants.iter().any(|name| candidate.uses_renderer_for(name)) {
        return Err(Error::input(
            "another engine draws every variant, so --against would compare nothing",
        )
        .with_help("name its older build with --against-engine"));
    }
    let lost = names(theirs).into_iter().filter(|name| !variants.contains(name)).collect();
    let measurement = Measurement {
        subject,
        purpose: Purpose::Gate { variants, lost, trials_replaced },
        quick: job.quick,
        contenders: vec![candidate, baseline],
        baseline: other,
    };
    measurement.run(lab, runner)
}

fn baseline(
    loaded: &LoadedExperiment,
    against: &Against,
    runner: &Runner<'_>,
) -> Result<Contender> {
    let is_used = |name: &Name| {
        loaded.experiment.variants.iter().any(|of| of.settings.engine.foreign() == Some(name))
    };
    if let Some(name) = against.engines.keys().find(|name| !is_used(name)) {
        return Err(Error::input(format!(
            "no variant has the engine `{name}`, so --against-engine would compare nothing"
        )));
    }
    let mut runner = runner.clone();
    runner.engines.extend(against.engines.clone());
    let Some(binary) = &against.binary else { return runner.contender(Side::Baseline, loaded) };
    let program = binary
        .canonicalize()
        .reading(binary, Fault::Input)
        .map_err(|error| error.with_help("--against takes the path of a harness binary"))?;
    runner.launcher = runner.launcher.for_binary(program);
    let contender = runner.contender(Side::Baseline, loaded)?;
    let renderer = OurRenderer { is_other_build: true, ..OurRenderer::clone(&contender.renderer) };
    Ok(Contender { renderer: renderer.into(), ..contender })
}

fn names(experiment: &Experiment) -> Vec<Name> {
    experiment.variants.iter().map(|variant| variant.name.clone()).collect()
}

/// Whether the file's trials, as written or as overridden, could ever give a verdict. A study's three could not.
fn can_decide(experiment: &Experiment, file: &ExperimentFile) -> bool {
    let backends = match &experiment.settings.render.backends {
        Backends::Best => 1,
        Backends::These(list) => list.len(),
        // No system has more.
        Backends::All => 3,
    };
    let count = file.resolve(&mut NoAssets).ok().and_then(|file| file.settings.trials.count.0);
    let design = Design {
        experiment,
        purpose: &Purpose::Gate {
            variants: names(experiment),
            lost: Vec::new(),
            trials_replaced: false,
        },
        backends,
        support: &[],
    };
    [count, experiment.settings.trials.count.0]
        .iter()
        .any(|count| count.is_none_or(|count| design.can_decide_in(count)))
}
