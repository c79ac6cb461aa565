//! Our own renderer as a source: `harness worker`, of this build or another.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use image::RgbImage;
use tempfile::TempDir;

use super::traits::{Abilities, Playback, Source, TakeFrames, Worker};
use crate::error::{Error, Fault, FileContext, Result};
use crate::experiment::{Backends, ExperimentFile, Name};
use crate::measure::process::Launcher;
use crate::measure::protocol::{
    self, CaptureRequest, Census, Device, Effort, Inspection, Reply, Request,
};
use crate::measure::requests::Client;
use crate::record::{Adapter, Build, EngineSupport, Side};

#[derive(Clone, Debug)]
pub struct OurRenderer {
    pub launcher: Launcher,
    pub file: ExperimentFile,
    /// The SHA-256 of each file that the run records for it.
    pub inputs: BTreeSet<String>,
    /// Where its workers leave prepared levels and atlases for each other.
    pub cache: Rc<TempDir>,
    /// Whether it may lack this build's adapters and keys.
    pub is_other_build: bool,
}

impl OurRenderer {
    pub fn new(
        launcher: &Launcher,
        file: ExperimentFile,
        inputs: BTreeSet<String>,
    ) -> Result<Self> {
        let cache = tempfile::tempdir().writing(&std::env::temp_dir())?.into();
        Ok(Self { launcher: launcher.clone(), file, inputs, cache, is_other_build: false })
    }

    /// Those of this machine, best first.
    pub fn adapters_of(launcher: &Launcher) -> Result<Vec<Adapter>> {
        Client::start(launcher)?.ask(Request::Adapters, |reply| match reply {
            Reply::Adapters { adapters } => Some(adapters),
            _ => None,
        })
    }

    fn other_adapter(&self, device: &Device, found: &[Adapter]) -> Error {
        let describe = |adapter: &Adapter| format!("{adapter} (driver {})", adapter.driver);
        let message = format!(
            "no verdict, since the adapters differ: {self} lacks {}",
            describe(&device.adapter)
        );
        let found = match found {
            [] => "none".into(),
            _ => Vec::from_iter(found.iter().map(describe)).join("; "),
        };
        Error::new(Fault::NoVerdict, message).with_help(format!("it has: {found}"))
    }
}

impl fmt::Display for OurRenderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.launcher.program.display().fmt(formatter)
    }
}

impl Source for OurRenderer {
    fn draws(&self, _: &Name) -> bool {
        true
    }

    fn files(&self) -> &[PathBuf] {
        &self.launcher.files
    }

    fn build(&self, side: Side) -> Result<Build> {
        Ok(Client::start(&self.launcher)?.greeting.build(side, self.fingerprint()?))
    }

    fn adapters(&self, _: &Backends) -> Result<Vec<Adapter>> {
        Self::adapters_of(&self.launcher)
    }

    /// It draws every variant on the device, or the run cannot be made.
    fn support(&self, device: &Device) -> Result<Vec<EngineSupport>> {
        if !self.is_other_build {
            return Ok(Vec::new());
        }
        let adapters = Self::adapters_of(&self.launcher)?;
        if !adapters.iter().any(|adapter| adapter.is_same_as(&device.adapter)) {
            return Err(self.other_adapter(device, &adapters));
        }
        match self.start(device, &[]) {
            Err(error) if error.fault == Fault::Input => {
                Err(Error::input(format!("the baseline refuses the experiment: {error}"))
                    .with_help("if the file has keys that are new to that build, give it its own with --against-file"))
            }
            started => started.map(|_| Vec::new()),
        }
    }

    fn start(&self, device: &Device, variants: &[Name]) -> Result<Box<dyn Worker>> {
        let mut client = Client::start(&self.launcher)?;
        let request = Request::Prepare {
            protocol: protocol::VERSION,
            device: device.clone(),
            source: self.file.clone(),
            cache: Some(self.cache.path().to_owned()),
            variants: Some(variants.to_vec()),
        };
        let prepared = client.ask(request, |reply| match reply {
            Reply::Prepared(prepared) => Some(prepared),
            _ => None,
        })?;
        if !prepared.read.iter().all(|sha256| self.inputs.contains(sha256)) {
            return Err(Error::machine("an input file changed as the run began"));
        }
        if !prepared.adapter.is_same_as(&device.adapter) {
            return Err(self.other_adapter(device, &[prepared.adapter]));
        }
        Ok(Box::new(OurWorker { client, notes: prepared.notes }))
    }
}

struct OurWorker {
    client: Client,
    notes: BTreeSet<String>,
}

impl Worker for OurWorker {
    fn abilities(&self) -> Abilities {
        Abilities {
            playback: Playback::Seek,
            captures: true,
            background: true,
            lags: self.client.greeting.offers(protocol::LAG),
            plants: true,
        }
    }

    fn draw(
        &mut self,
        variant: &Name,
        frames: Range<u32>,
        planted: Option<f64>,
        take: TakeFrames<'_>,
    ) -> Result<()> {
        self.client.draw(variant, frames, planted, None, take)
    }

    fn notes(&self) -> BTreeSet<String> {
        self.notes.clone()
    }

    fn census(&mut self, variant: &Name) -> Result<Census> {
        self.client.ask(Request::Count { variant: variant.clone() }, |reply| match reply {
            Reply::Counted(census) if !census.timeline.is_empty() => Some(census),
            _ => None,
        })
    }

    fn capture(&mut self, variant: &Name, request: CaptureRequest) -> Result<RgbImage> {
        self.client.capture(variant, request)
    }

    fn inspect(
        &mut self,
        variant: &Name,
        effort: Option<Effort>,
        folder: &Path,
    ) -> Result<Inspection> {
        let request = Request::Inspect { variant: variant.clone(), folder: folder.into(), effort };
        self.client.ask(request, |reply| match reply {
            Reply::Inspected(inspection) => Some(inspection),
            _ => None,
        })
    }
}
