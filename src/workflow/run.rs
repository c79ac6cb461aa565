//! Measure, seal, report.

use std::path::PathBuf;

use super::derive;
use super::report::{own_manifest, report};
use crate::analysis::Tables;
use crate::analysis::comparison::Design;
use crate::error::{Error, Fault, Result};
use crate::evidence::{Discrepancy, Draft, Lab, StoredRun};
use crate::experiment::{Backends, Experiment, Source};
use crate::measure::protocol::Device;
use crate::measure::{Contender, Coordinator, Launcher, Progress, adapters, machine};
use crate::record::{FORMAT, Purpose, Run, RunInfo, Side, Status};

/// What `--quick` sets, before the user's own overrides.
const QUICK: [&str; 4] = ["trials.count=3", "trials.warmup=2", "trials.frames=8", "trials.burst=2"];

/// The means of drawing.
pub struct Rig<'a> {
    pub launcher: Launcher,
    /// A position in the list of adapters, or part of a name.
    pub adapter: Option<String>,
    pub progress: &'a dyn Fn(&Progress),
}

impl Rig<'_> {
    pub(super) fn devices(&self, backends: &Backends) -> Result<Vec<Device>> {
        adapters::choose(&self.launcher.start()?.adapters()?, backends, self.adapter.as_deref())
    }
}

/// An experiment as a command line gives it.
#[derive(Clone, Debug)]
pub struct Job {
    pub file: PathBuf,
    pub overrides: Vec<String>,
    pub quick: bool,
}

impl Job {
    pub(super) fn source(&self) -> Result<Source> {
        let quick = QUICK.iter().filter(|_| self.quick).map(|pair| pair.to_string());
        Ok(Source {
            overrides: quick.chain(self.overrides.iter().cloned()).collect(),
            ..Source::read(&self.file)?
        })
    }
}

pub struct Finished {
    pub run: Run,
    pub tables: Tables,
    pub page: PathBuf,
    /// What is wrong with other runs in the lab.
    pub refused: Vec<Discrepancy>,
}

pub fn run(lab: &Lab, job: &Job, rig: &Rig<'_>) -> Result<Finished> {
    let source = job.source()?;
    let experiment = source.resolve()?;
    let contenders = vec![Contender { side: Side::Main, launcher: rig.launcher.clone(), source }];
    Contest {
        experiment,
        purpose: Purpose::Study,
        quick: job.quick,
        contenders,
        files: vec![job.file.clone()],
    }
    .hold(lab, rig)
}

/// Any measurement, ready to start.
pub(super) struct Contest {
    pub experiment: Experiment,
    pub purpose: Purpose,
    pub quick: bool,
    pub contenders: Vec<Contender>,
    /// Where each contender's source was read from.
    pub files: Vec<PathBuf>,
}

impl Contest {
    pub fn hold(&self, lab: &Lab, rig: &Rig<'_>) -> Result<Finished> {
        if lab.root.exists() && !lab.root.is_dir() {
            return Err(Error::input(format!("the lab {} is not a folder", lab.root.display())));
        }
        own_manifest(lab)?;
        let devices = rig.devices(&self.experiment.settings.render.backends)?;
        let mut draft = Draft::begin(lab, self.info(lab)?, &self.experiment)?;
        let design = Design { experiment: &self.experiment, purpose: &self.purpose };
        let coordinator =
            Coordinator { design, contenders: &self.contenders, progress: rig.progress };
        if let Err(error) = coordinator.measure(&devices, &mut draft) {
            return Err(abandon(draft, error));
        }
        (rig.progress)(&Progress { activity: "reporting".into(), share: 1.0, time_left: None });
        let key = draft.complete(lab)?;
        let refused = report(lab, false)?.refused;
        if let Some(problem) =
            refused.iter().find(|problem| problem.path.starts_with(&key.results()))
        {
            return Err(Error::evidence(problem));
        }
        let stored = StoredRun::at(&lab.path(&key.results()))?;
        Ok(Finished {
            run: stored.load()?,
            tables: derive::stored_tables(&stored)?,
            page: lab.path(&key.page()),
            refused,
        })
    }

    fn info(&self, lab: &Lab) -> Result<RunInfo> {
        let builds = self.contenders.iter().map(Contender::build).collect::<Result<_>>()?;
        let texts = self.contenders.iter().map(|contender| contender.source.text.as_bytes());
        let mut inputs = self
            .files
            .iter()
            .zip(texts)
            .map(|(file, text)| lab.keep_input(file, text))
            .collect::<Result<Vec<_>>>()?;
        inputs.dedup();
        let started = jiff::Timestamp::now();
        Ok(RunInfo {
            format: FORMAT,
            experiment: self.experiment.name.clone(),
            id: Draft::new_id(started),
            status: Status::Incomplete,
            stopped_by: None,
            quick: self.quick,
            purpose: self.purpose.clone(),
            started: format!("{started:.0}"),
            seconds: 0.0,
            machine: machine::describe(),
            worker_environment: Launcher::environment(),
            builds,
            inputs,
            backends: Vec::new(),
        })
    }
}

fn abandon(draft: Draft, error: Error) -> Error {
    // The error's own words can hold this machine's paths.
    let cause = match error.fault {
        Fault::Interrupted => "an interrupt",
        Fault::Machine => "a failure of a worker, the adapter or the disk",
        Fault::Input | Fault::Evidence => "input that a worker refused",
    };
    let kept =
        format!("the incomplete run and its samples are in {}", draft.abandon(cause).display());
    let help = error.help.iter().chain([&kept]).map(String::as_str).collect::<Vec<_>>().join("\n");
    error.with_help(help)
}
