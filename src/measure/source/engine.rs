//! Another engine as a source: a program that the command line names, and that speaks the protocol.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use image::RgbImage;

use super::traits::{Abilities, Playback, Source, TakeFrames, Worker};
use crate::analysis::design::BATCH;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Backends, Name};
use crate::measure::process::Launcher;
use crate::measure::protocol::{
    self, CaptureRequest, Census, Device, Loaded, Reply, Request, VariantSpec,
};
use crate::measure::requests::Client;
use crate::record::{Adapter, Build, EngineSupport, Side};

#[derive(Clone, Debug)]
pub struct Engine {
    name: Name,
    launcher: Launcher,
    pub specs: Vec<VariantSpec>,
    /// What its first worker drew on, when asked for each backend.
    adapters: RefCell<BTreeMap<Backend, Adapter>>,
}

impl Engine {
    pub fn new(name: Name, launcher: Launcher) -> Self {
        Self { name, launcher, specs: Vec::new(), adapters: RefCell::default() }
    }

    /// A browser may fall back on another adapter without a word, so each load is held to the first.
    fn load(&self, client: &mut Client, backend: Backend, specs: &[VariantSpec]) -> Result<Loaded> {
        let loaded = load(client, Some(backend), specs)?;
        match self.adapters.borrow_mut().entry(backend).or_insert_with(|| loaded.adapter.clone()) {
            first if first.is_same_as(&loaded.adapter) => Ok(loaded),
            first => Err(client.failure(&format!("went from {first} to {}", loaded.adapter))),
        }
    }
}

fn load(client: &mut Client, backend: Option<Backend>, specs: &[VariantSpec]) -> Result<Loaded> {
    let request = Request::Load { protocol: protocol::VERSION, backend, variants: specs.to_vec() };
    client.ask(request, |reply| match reply {
        Reply::Loaded(loaded) => Some(loaded),
        _ => None,
    })
}

impl fmt::Display for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the engine `{}`", self.name)
    }
}

impl Source for Engine {
    fn draws(&self, variant: &Name) -> bool {
        self.specs.iter().any(|spec| spec.name == *variant)
    }

    fn draws_export(&self, variant: &Name) -> bool {
        self.specs.iter().any(|spec| spec.name == *variant && spec.scene.is_some())
    }

    fn files(&self) -> &[PathBuf] {
        &self.launcher.files
    }

    fn build(&self, side: Side) -> Result<Build> {
        let build = Client::start(&self.launcher)?.greeting.build(side, self.fingerprint()?);
        // It need not say, and how it is built is up to its author.
        Ok(Build { optimized: true, ..build })
    }

    fn adapters(&self, backends: &Backends) -> Result<Vec<Adapter>> {
        let wishes = match backends {
            Backends::Best => vec![None],
            Backends::All => Backend::ALL.map(Some).into(),
            Backends::These(list) => list.iter().copied().map(Some).collect(),
        };
        let adapter = |wish| Ok(load(&mut Client::start(&self.launcher)?, wish, &[])?.adapter);
        wishes.into_iter().map(adapter).collect()
    }

    fn support(&self, device: &Device) -> Result<Vec<EngineSupport>> {
        let (backend, mut client) = (device.adapter.backend, Client::start(&self.launcher)?);
        let adapter = self.load(&mut client, backend, &[])?.adapter;
        let mut refusals = BTreeMap::new();
        for specs in self.specs.chunks(BATCH).filter(|_| adapter.backend == backend) {
            refusals.extend(self.load(&mut client, backend, specs)?.unsupported);
        }
        let other_backend = (adapter.backend != backend)
            .then(|| format!("the backend of {} is {}", self.name, adapter.backend));
        let support = self.specs.iter().map(|spec| EngineSupport {
            backend,
            variant: spec.name.clone(),
            adapter: adapter.clone(),
            unsupported: refusals.remove(&spec.name).or_else(|| other_backend.clone()),
        });
        Ok(support.collect())
    }

    fn start(&self, device: &Device, variants: &[Name]) -> Result<Box<dyn Worker>> {
        let specs = self.specs.iter().filter(|spec| variants.contains(&spec.name));
        let (specs, mut client) = (Vec::from_iter(specs.cloned()), Client::start(&self.launcher)?);
        match self.load(&mut client, device.adapter.backend, &specs)?.unsupported.pop_first() {
            Some((variant, why)) => {
                Err(client.failure(&format!("no longer draws {variant}: {why}")))
            }
            None => Ok(Box::new(EngineWorker { client, specs })),
        }
    }
}

struct EngineWorker {
    client: Client,
    specs: Vec<VariantSpec>,
}

impl EngineWorker {
    fn spec(&self, variant: &Name) -> Result<&VariantSpec> {
        let spec = self.specs.iter().find(|spec| spec.name == *variant);
        spec.ok_or_else(|| Error::input(format!("no variant `{variant}` is loaded")))
    }
}

impl Worker for EngineWorker {
    fn abilities(&self) -> Abilities {
        let greeting = &self.client.greeting;
        let lacks = |basic: &str| greeting.lacks.iter().any(|lacking| lacking == basic);
        Abilities {
            playback: match (lacks(protocol::BURSTS), lacks(protocol::SEEK)) {
                (true, _) => Playback::Whole,
                (false, true) => Playback::Forward,
                (false, false) => Playback::Seek,
            },
            captures: !lacks(protocol::CAPTURE),
            background: greeting.offers(protocol::BACKGROUND),
            lags: false,
            plants: greeting.offers(protocol::PLANT),
        }
    }

    fn draw(
        &mut self,
        variant: &Name,
        frames: Range<u32>,
        planted: Option<f64>,
        take: TakeFrames<'_>,
    ) -> Result<()> {
        let timeline = self.spec(variant)?.frames;
        self.client.draw(variant, frames, planted, Some(timeline), take)
    }

    fn census(&mut self, variant: &Name) -> Result<Census> {
        let &VariantSpec { frames, instances, atlas_bytes, .. } = self.spec(variant)?;
        let mut counts = Vec::new();
        self.draw(variant, 0..frames, None, &mut |frames| {
            counts.extend(frames.iter().map(|frame| frame.counts));
            Ok(())
        })?;
        let timeline = counts.into_iter().collect::<Option<_>>().unwrap_or_default();
        Ok(Census { instances, atlas_bytes, timeline, activity: Vec::new() })
    }

    fn capture(&mut self, variant: &Name, request: CaptureRequest) -> Result<RgbImage> {
        let [width, height] = self.spec(variant)?.size;
        let picture = self.client.capture(variant, request)?;
        match picture.dimensions() {
            size if size == (width, height) => Ok(picture),
            (x, y) => Err(self
                .client
                .failure(&format!("captured {x}×{y} pixels, and not {width}×{height}"))),
        }
    }
}
