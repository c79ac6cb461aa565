//! What every measurement does: measure, seal, report.

use std::path::PathBuf;

use super::inputs::LoadedExperiment;
use super::report::report_locked;
use super::{Runner, derive};
use crate::analysis::Tables;
use crate::analysis::design::Design;
use crate::error::{Error, Fault, Result};
use crate::evidence::{Discrepancy, Lab, Manifest, RunWriter, StoredRun, files, ownership};
use crate::measure::{Contender, Coordinator, Launcher, Progress, machine, support};
use crate::record::{FORMAT, Input, Purpose, Run, RunInfo, Status};

pub struct Finished {
    pub run: Run,
    pub tables: Tables,
    pub page: PathBuf,
    /// What is wrong with other runs in the lab.
    pub refused: Vec<Discrepancy>,
}

/// Any measurement, ready to start.
pub(super) struct Measurement {
    pub subject: LoadedExperiment,
    pub purpose: Purpose,
    pub quick: bool,
    pub contenders: Vec<Contender>,
    /// What a gate's baseline side draws, if it has its own file.
    pub baseline: Option<LoadedExperiment>,
}

impl Measurement {
    pub fn run(&self, lab: &Lab, runner: &Runner<'_>) -> Result<Finished> {
        // What would stop the report had better stop the run now.
        lab.require_room_to_run(&self.subject.experiment.name.file_stem())?;
        self.require_room_for_outputs(lab)?;
        let Self { subject: LoadedExperiment { experiment, .. }, purpose, contenders, .. } = self;
        let mut devices = contenders[0].devices(experiment, runner.adapter.as_deref())?;
        let mut support = support::agreed(experiment, contenders, &devices)?;
        support::spread_refusals(experiment, &mut support);
        let whole = Design { experiment, purpose, backends: devices.len(), support: &support };
        devices.retain(|device| !whole.arms(device.adapter.backend).is_empty());
        if devices.is_empty() {
            let reasons = support.iter().filter_map(|support| {
                Some(format!("{}: {}", support.variant, support.unsupported.as_ref()?))
            });
            return Err(Error::input("no variant can be drawn")
                .with_help(Vec::from_iter(reasons).join("\n")));
        }
        support.retain(|of| devices.iter().any(|device| device.adapter.backend == of.backend));
        let mut writer = self.begin(lab)?;
        writer.info.support.clone_from(&support);
        let design = Design { experiment, purpose, backends: devices.len(), support: &support };
        let coordinator = Coordinator { design, contenders, progress: runner.progress };
        if let Err(error) = coordinator
            .measure(&devices, &mut writer)
            .and_then(|()| self.require_unchanged(&writer.info))
        {
            return Err(abandon(writer, error));
        }
        (runner.progress)(&Progress { activity: "reporting".into(), share: 1.0, time_left: None });
        let _lock = lab.lock()?;
        let key = writer.complete(lab)?;
        let refused = report_locked(lab, false)?.refused;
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

    fn require_room_for_outputs(&self, lab: &Lab) -> Result<()> {
        let loaded = [&self.subject].into_iter().chain(&self.baseline);
        let programs =
            self.contenders.iter().flat_map(Contender::sources).flat_map(|of| of.files().to_vec());
        let inputs = Vec::from_iter(loaded.flat_map(LoadedExperiment::paths).chain(programs));
        let own = [Manifest::NAME, Lab::INDEX, Lab::RESULTS, Lab::CHARTS, Lab::INCOMPLETE];
        let mut taken = Vec::from(own.map(|name| files::resolved(&lab.path(name))));
        // A device or a pipe, such as /dev/stdout, holds nothing that could be lost.
        for output in
            lab.outputs.iter().filter(|path| !path.exists() || path.is_file() || path.is_dir())
        {
            let resolved = files::resolved(output);
            if output.is_dir() || resolved.ancestors().skip(1).any(|above| above.is_file()) {
                return Err(files::bad_output(output, "is a folder, or lies under a file"));
            }
            if taken.contains(&resolved) {
                return Err(files::bad_output(output, "would be written twice"));
            }
            ownership::require_no_input(output, &inputs)?;
            ownership::require_outside_evidence(output)?;
            taken.push(resolved);
        }
        Ok(())
    }

    /// Every trial starts the programs anew, so a rebuild would mix two builds in one run.
    fn require_unchanged(&self, info: &RunInfo) -> Result<()> {
        let sources = self.contenders.iter().flat_map(Contender::sources);
        for (source, build) in sources.zip(&info.builds) {
            if source.fingerprint()? != build.sha256 {
                return Err(Error::machine(format!("{source} changed during the run")));
            }
        }
        Ok(())
    }

    fn begin(&self, lab: &Lab) -> Result<RunWriter> {
        let (experiment, mut inputs) = self.subject.record(lab, false)?;
        let baseline =
            self.baseline.as_ref().map(|baseline| baseline.record(lab, true)).transpose()?;
        inputs.extend(baseline.iter().flat_map(|(_, inputs)| inputs.clone()));
        // The sort is stable, so a file that both sides read stays the subject's.
        inputs.sort_by(|a, b| a.path.cmp(&b.path));
        inputs.dedup_by(|a, b| a.path == b.path);
        let writer = RunWriter::begin(lab, self.info(inputs)?, &experiment)?;
        baseline.iter().try_for_each(|(baseline, _)| writer.add_baseline(baseline))?;
        Ok(writer)
    }

    fn info(&self, inputs: Vec<Input>) -> Result<RunInfo> {
        let builds =
            self.contenders.iter().map(Contender::builds).collect::<Result<Vec<_>>>()?.concat();
        let started = jiff::Timestamp::now();
        Ok(RunInfo {
            format: FORMAT,
            experiment: self.subject.experiment.name.clone(),
            id: RunWriter::new_id(started),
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
            notes: Default::default(),
            backends: Vec::new(),
            support: Vec::new(),
        })
    }
}

fn abandon(writer: RunWriter, error: Error) -> Error {
    // The error's own words can hold this machine's paths.
    let cause = match error.fault {
        Fault::Interrupted => "an interrupt",
        Fault::NoVerdict => "a change of adapter",
        Fault::Machine => "a failure of a worker, the adapter or the disk",
        Fault::Input | Fault::Evidence => "input that a worker refused",
    };
    let kept =
        format!("the incomplete run and its samples are in {}", writer.abandon(cause).display());
    let help = error.help.iter().chain([&kept]).map(String::as_str).collect::<Vec<_>>().join("\n");
    error.with_help(help)
}
