//! One side of a measurement.

use std::collections::BTreeSet;
use std::sync::Arc;

use tempfile::TempDir;

use super::protocol::{Device, Prepared};
use super::{Crew, Engine, Launcher, Worker};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{sha256, sha256_of_file};
use crate::experiment::{Name, Source};
use crate::record::{Adapter, Build, Side};

/// A program and the experiment that it is given. Each has its own worker in every trial.
#[derive(Clone, Debug)]
pub struct Contender {
    pub side: Side,
    pub launcher: Launcher,
    pub engines: Vec<Engine>,
    pub source: Source,
    /// The share of each frame's time to add as busy work.
    pub planted: Option<f64>,
    /// The SHA-256 of each file that the run records for it.
    pub files: BTreeSet<String>,
    /// Where its workers leave prepared levels and atlases for each other.
    pub cache: Arc<TempDir>,
}

/// The SHA-256 of a launcher's program, or of the hashes of all files that its command names.
pub fn fingerprint(launcher: &Launcher) -> Result<String> {
    let hashes =
        launcher.files().map(|path| Ok(sha256_of_file(path).reading(path, Fault::Input)?.sha256));
    let mut hashes = hashes.collect::<Result<Vec<_>>>()?;
    Ok(if hashes.len() == 1 { hashes.remove(0) } else { sha256(hashes.concat().as_bytes()) })
}

impl Contender {
    /// Of its own renderer, and then of each other engine.
    pub fn builds(&self) -> Result<Vec<Build>> {
        let builds = self.launchers().map(|launcher| {
            let Worker { greeting, .. } = launcher.start()?;
            Ok(Build {
                side: self.side,
                engine: greeting.engine,
                version: greeting.version,
                commit: greeting.commit,
                optimized: greeting.optimized || launcher.arguments.is_some(),
                sha256: fingerprint(launcher)?,
                planted: self.planted,
            })
        });
        builds.collect()
    }

    pub fn launchers(&self) -> impl Iterator<Item = &Launcher> {
        [&self.launcher].into_iter().chain(self.engines.iter().map(|engine| &engine.launcher))
    }

    /// Adds a worker to `crew` for each engine that `variants` need, and returns the notes on their assets.
    pub fn hire(
        &self,
        device: &Device,
        variants: &[Name],
        crew: &mut Crew,
    ) -> Result<BTreeSet<String>> {
        let mut own = variants.to_vec();
        for engine in &self.engines {
            let briefs: Vec<_> = engine
                .briefs
                .iter()
                .filter(|brief| variants.contains(&brief.name))
                .cloned()
                .collect();
            let names: Vec<Name> = briefs.iter().map(|brief| brief.name.clone()).collect();
            own.retain(|name| !names.contains(name));
            if !names.is_empty() {
                crew.0.push((self.side, names, engine.start(device.adapter.backend, &briefs)?));
            }
        }
        if own.is_empty() {
            return Ok(BTreeSet::new());
        }
        let (worker, notes) = self.start(device, &own)?;
        crew.0.push((self.side, own, worker));
        Ok(notes)
    }

    /// Makes sure, before anything is measured, that another build can draw this on `device`.
    pub fn admit(&self, device: &Device) -> Result<()> {
        let adapters = self.launcher.start()?.adapters()?;
        if !adapters.iter().any(|adapter| adapter.is_same_as(&device.adapter)) {
            return Err(self.other_adapter(device, &adapters));
        }
        self.start(device, &[]).map(drop).map_err(|error| match error.fault {
            Fault::Input => Error::input(format!("the {} refuses the experiment: {error}", self.side))
                .with_help("if the file has keys that are new to that build, give it its own with --against-file"),
            _ => error,
        })
    }

    /// A worker of our own that is ready to draw `variants`, and its notes on the assets.
    pub fn start(&self, device: &Device, variants: &[Name]) -> Result<(Worker, BTreeSet<String>)> {
        let mut worker = self.launcher.start()?;
        let Prepared { adapter, read, notes, .. } =
            worker.prepare(device, &self.source, Some(self.cache.path()), variants)?;
        if !read.iter().all(|sha256| self.files.contains(sha256)) {
            return Err(Error::machine("an input file changed as the run began"));
        }
        if !adapter.is_same_as(&device.adapter) {
            return Err(self.other_adapter(device, &[adapter]));
        }
        Ok((worker, notes))
    }

    fn other_adapter(&self, device: &Device, found: &[Adapter]) -> Error {
        let describe = |adapter: &Adapter| format!("{adapter} (driver {})", adapter.driver);
        let found: Vec<_> = found.iter().map(describe).collect();
        let message = format!(
            "no verdict, since the adapters differ: {} lacks {}",
            self.launcher.program.display(),
            describe(&device.adapter)
        );
        Error::new(Fault::NoVerdict, message).with_help(format!(
            "it has: {}",
            if found.is_empty() { "none".into() } else { found.join("; ") }
        ))
    }
}
