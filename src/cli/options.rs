//! Arguments that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use harness::error::{Error, Result};
use harness::evidence::Lab;
use harness::experiment::{ExperimentFile, Name};
use harness::measure::{Launcher, Progress};
use harness::workflow::{Job, Runner};

#[derive(Args)]
pub struct LabOption {
    /// The lab: the folder that holds results/, charts/ and manifest.toml
    #[arg(long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
}

impl LabOption {
    pub fn lab(&self) -> Lab {
        Lab::new(&self.out)
    }
}

#[derive(Args)]
pub struct OverrideOptions {
    /// Override a key of the file, as in groups.trees.count=400; can be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The backends to draw with, in place of the file's; can be a list, as in vulkan,gl
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = ["best", "all", "vulkan", "metal", "dx12", "gl"])]
    backend: Vec<String>,
}

impl OverrideOptions {
    pub fn job(&self, file: ExperimentFile) -> Job {
        let mut overrides = self.overrides.clone();
        if !self.backend.is_empty() {
            overrides.push(format!("render.backends={:?}", self.backend).to_lowercase());
        }
        Job { file, overrides, quick: false }
    }
}

#[derive(Args)]
pub struct DeviceOptions {
    /// The adapter to draw with: its number in `harness adapters`, or a part of its name
    #[arg(long)]
    adapter: Option<String>,
    #[command(flatten)]
    worker: WorkerOptions,
}

/// For the commands that other engines can take part in.
#[derive(Args)]
pub struct EngineOptions {
    /// What an `engine` of the file stands for, as in three='node worker.mjs'; can be repeated
    #[arg(long = "engine", value_name = "NAME=COMMAND", value_parser = engine)]
    engines: Vec<(Name, Vec<String>)>,
    #[command(flatten)]
    device: DeviceOptions,
}

impl EngineOptions {
    pub fn runner<'a>(&self, progress: &'a dyn Fn(&Progress)) -> Result<Runner<'a>> {
        Ok(Runner {
            engines: self.engines.iter().cloned().collect(),
            ..self.device.runner(progress)?
        })
    }
}

/// Split as a shell would, though none is run.
pub fn words(command: &str) -> Result<Vec<String>, String> {
    shlex::split(command)
        .filter(|words| !words.is_empty())
        .ok_or_else(|| "the command is empty, or has an open quote".into())
}

pub fn engine(text: &str) -> Result<(Name, Vec<String>), String> {
    let (name, command) = text.split_once('=').ok_or("expected NAME=COMMAND")?;
    Ok((name.parse::<Name>().map_err(|cause| cause.to_string())?, words(command)?))
}

impl DeviceOptions {
    pub fn runner<'a>(&self, progress: &'a dyn Fn(&Progress)) -> Result<Runner<'a>> {
        Ok(Runner {
            launcher: self.worker.launcher()?,
            adapter: self.adapter.clone(),
            engines: Default::default(),
            progress,
        })
    }
}

#[derive(Args)]
pub struct WorkerOptions {
    /// How long a worker may be silent before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..))]
    worker_timeout: u64,
}

impl WorkerOptions {
    /// From here on, Ctrl-C stops the work in good order, and a second one stops it at once.
    pub fn launcher(&self) -> Result<Launcher> {
        let program = std::env::current_exe()
            .map_err(|cause| Error::machine(format!("cannot find this program: {cause}")))?;
        let timeout = Duration::from_secs(self.worker_timeout);
        Ok(Launcher::new(program, timeout, super::signals::catch()?))
    }
}
