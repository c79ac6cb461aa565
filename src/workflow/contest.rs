//! What every measurement does: measure, seal, report.

use std::path::PathBuf;

use super::inputs::Loaded;
use super::report::report_locked;
use super::{Rig, derive};
use crate::analysis::Tables;
use crate::analysis::design::Design;
use crate::error::{Error, Fault, Result};
use crate::evidence::{Discrepancy, Draft, Lab, Manifest, StoredRun, files, ownership};
use crate::measure::{Contender, Coordinator, Launcher, Progress, engines, fingerprint, machine};
use crate::record::{FORMAT, Input, Purpose, Run, RunInfo, Side, Status};

pub struct Finished {
    pub run: Run,
    pub tables: Tables,
    pub page: PathBuf,
    /// What is wrong with other runs in the lab.
    pub refused: Vec<Discrepancy>,
}

/// Any measurement, ready to start.
pub(super) struct Contest {
    pub subject: Loaded,
    pub purpose: Purpose,
    pub quick: bool,
    pub contenders: Vec<Contender>,
    /// What a gate's baseline side draws, if it has its own file.
    pub baseline: Option<Loaded>,
}

impl Contest {
    pub fn hold(&self, lab: &Lab, rig: &Rig<'_>) -> Result<Finished> {
        // What would stop the report had better stop the run now.
        lab.require_room_to_run(&self.subject.experiment.name.file_stem())?;
        self.require_room_for_outputs(lab)?;
        let mut devices = rig.devices_for(&self.subject.experiment, &self.contenders[0])?;
        let is_ours = self
            .subject
            .experiment
            .variants
            .iter()
            .any(|variant| variant.settings.engine.foreign().is_none());
        for contender in
            self.contenders.iter().filter(|contender| is_ours && contender.side == Side::Baseline)
        {
            devices.iter().try_for_each(|device| contender.admit(device))?;
        }
        let mut castings = engines::cast(&self.contenders, &devices)?;
        let Self { subject: Loaded { experiment, .. }, purpose, .. } = self;
        engines::spread_refusals(experiment, &mut castings);
        let whole = Design { experiment, purpose, backends: devices.len(), castings: &castings };
        devices.retain(|device| !whole.arms(device.adapter.backend).is_empty());
        if devices.is_empty() {
            let reasons = castings.iter().flat_map(|casting| {
                casting.unsupported.iter().map(|why| format!("{}: {why}", casting.variant))
            });
            return Err(Error::input("no variant can be drawn")
                .with_help(Vec::from_iter(reasons).join("\n")));
        }
        castings.retain(|casting| {
            devices.iter().any(|device| device.adapter.backend == casting.backend)
        });
        let mut draft = self.begin(lab)?;
        draft.info.castings.clone_from(&castings);
        let design = Design { experiment, purpose, backends: devices.len(), castings: &castings };
        let coordinator =
            Coordinator { design, contenders: &self.contenders, progress: rig.progress };
        if let Err(error) = coordinator
            .measure(&devices, &mut draft)
            .and_then(|()| self.require_unchanged(&draft.info))
        {
            return Err(abandon(draft, error));
        }
        (rig.progress)(&Progress { activity: "reporting".into(), share: 1.0, time_left: None });
        let _lock = lab.lock()?;
        let key = draft.complete(lab)?;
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
            self.contenders.iter().flat_map(Contender::launchers).flat_map(Launcher::files);
        let inputs =
            Vec::from_iter(loaded.flat_map(Loaded::paths).chain(programs.map(PathBuf::from)));
        let own = [Manifest::NAME, Lab::INDEX, Lab::RESULTS, Lab::CHARTS, Lab::INCOMPLETE];
        let mut taken = Vec::from(own.map(|name| files::resolved(&lab.path(name))));
        // A device or a pipe, such as /dev/stdout, holds nothing that could be lost.
        for output in
            lab.outputs.iter().filter(|path| !path.exists() || path.is_file() || path.is_dir())
        {
            let resolved = files::resolved(output);
            if output.is_dir() || resolved.ancestors().skip(1).any(|above| above.is_file()) {
                return Err(files::clash(output, "is a folder, or lies under a file"));
            }
            if taken.contains(&resolved) {
                return Err(files::clash(output, "would be written twice"));
            }
            ownership::require_no_input(output, &inputs)?;
            ownership::require_outside_evidence(output)?;
            taken.push(resolved);
        }
        Ok(())
    }

    /// Every trial starts the programs anew, so a rebuild would mix two builds in one run.
    fn require_unchanged(&self, info: &RunInfo) -> Result<()> {
        for (launcher, build) in
            self.contenders.iter().flat_map(Contender::launchers).zip(&info.builds)
        {
            if fingerprint(launcher)? != build.sha256 {
                return Err(Error::machine(format!(
                    "{} changed during the run",
                    launcher.program.display()
                )));
            }
        }
        Ok(())
    }

    fn begin(&self, lab: &Lab) -> Result<Draft> {
        let (experiment, mut inputs) = self.subject.record(lab, false)?;
        let baseline =
            self.baseline.as_ref().map(|baseline| baseline.record(lab, true)).transpose()?;
        inputs.extend(baseline.iter().flat_map(|(_, inputs)| inputs.clone()));
        // The sort is stable, so a file that both sides read stays the subject's.
        inputs.sort_by(|a, b| a.path.cmp(&b.path));
        inputs.dedup_by(|a, b| a.path == b.path);
        let draft = Draft::begin(lab, self.info(inputs)?, &experiment)?;
        baseline.iter().try_for_each(|(baseline, _)| draft.add_baseline(baseline))?;
        Ok(draft)
    }

    fn info(&self, inputs: Vec<Input>) -> Result<RunInfo> {
        let builds =
            self.contenders.iter().map(Contender::builds).collect::<Result<Vec<_>>>()?.concat();
        let started = jiff::Timestamp::now();
        Ok(RunInfo {
            format: FORMAT,
            experiment: self.subject.experiment.name.clone(),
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
            notes: Default::default(),
            backends: Vec::new(),
            castings: Vec::new(),
        })
    }
}

fn abandon(draft: Draft, error: Error) -> Error {
    // The error's own words can hold this machine's paths.
    let cause = match error.fault {
        Fault::Interrupted => "an interrupt",
        Fault::NoVerdict => "a change of adapter",
        Fault::Machine => "a failure of a worker, the adapter or the disk",
        Fault::Input | Fault::Evidence => "input that a worker refused",
    };
    let kept =
        format!("the incomplete run and its samples are in {}", draft.abandon(cause).display());
    let help = error.help.iter().chain([&kept]).map(String::as_str).collect::<Vec<_>>().join("\n");
    error.with_help(help)
}
