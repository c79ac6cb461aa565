//! One side of a measurement.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::adapters;
use super::protocol::Device;
use super::source::{OurRenderer, Source};
use crate::error::Result;
use crate::experiment::{Backends, Experiment, Name};
use crate::record::{Build, Side};

#[derive(Clone)]
pub struct Contender {
    pub side: Side,
    /// It draws each variant that none of the others does.
    pub renderer: Rc<OurRenderer>,
    pub others: Vec<Rc<dyn Source>>,
    /// The share of each frame's time to add as busy work.
    pub planted: Option<f64>,
}

impl Contender {
    pub fn sources(&self) -> impl Iterator<Item = Rc<dyn Source>> {
        let renderer: Rc<dyn Source> = self.renderer.clone();
        [renderer].into_iter().chain(self.others.iter().cloned())
    }

    pub fn uses_renderer_for(&self, variant: &Name) -> bool {
        !self.others.iter().any(|source| source.draws(variant))
    }

    pub fn exports(&self, variant: &Name) -> bool {
        self.others.iter().any(|source| source.draws_export(variant))
    }

    /// Each source that draws any of `variants`, with those that it draws.
    pub fn assign(&self, variants: &[Name]) -> Vec<(Rc<dyn Source>, Vec<Name>)> {
        let mut left = variants.to_vec();
        let mut assigned = Vec::new();
        for source in self.sources().collect::<Vec<_>>().into_iter().rev() {
            let own = Vec::from_iter(left.extract_if(.., |variant| source.draws(variant)));
            assigned.extend((!own.is_empty()).then_some((source, own)));
        }
        assigned
    }

    /// One for each of [`Self::sources`].
    pub fn builds(&self) -> Result<Vec<Build>> {
        let build = |source: Rc<dyn Source>| source.build(self.side);
        self.sources().map(|source| Ok(Build { planted: self.planted, ..build(source)? })).collect()
    }

    /// Where no backend is named, they are those of the other sources, if there are any. If those
    /// all have scenes of their own, our renderer needs no adapter at all.
    pub fn devices(&self, experiment: &Experiment, wanted: Option<&str>) -> Result<Vec<Device>> {
        let backends = &experiment.settings.render.backends;
        let theirs = || -> Result<Vec<_>> {
            let lists = self.others.iter().map(|source| source.adapters(backends));
            Ok(lists.collect::<Result<Vec<_>>>()?.concat())
        };
        let mut names = experiment.variants.iter().map(|variant| &variant.name);
        if !names.any(|name| self.uses_renderer_for(name) || self.exports(name)) {
            let backends = if *backends == Backends::Best { &Backends::All } else { backends };
            return adapters::choose(&theirs()?, backends, wanted);
        }
        let ours = self.renderer.adapters(backends)?;
        if *backends != Backends::Best || self.others.is_empty() {
            return adapters::choose(&ours, backends, wanted);
        }
        let preferred = BTreeSet::from_iter(theirs()?.iter().map(|adapter| adapter.backend));
        adapters::choose(&ours, &Backends::These(Vec::from_iter(preferred)), wanted)
    }
}
