//! Which candidates to try next, and which to confirm. Nothing here measures anything.

use super::Budget;
use super::genes::{Candidate, Genes, Subject};
use crate::analysis::pareto;
use crate::random_stream;

const PARENTS: usize = 5;
/// Being a tenth over a budget counts as costing this many tenths more.
const PENALTY: f64 = 4.0;
/// Finalists are the cheapest within these shares of the budget, in case the first fails on new views.
const MARGINS: [f64; 4] = [1.0, 0.95, 0.85, 0.7];
/// Without a budget, how much error counts against cost in each choice that is offered.
const TASTES: [f64; 3] = [8.0, 2.5, 0.8];

/// Cost is a share of full detail's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub cost: f64,
    pub flip: f64,
    pub pop: f64,
    pub bytes: u64,
}

pub struct Search<'a> {
    subjects: &'a [Subject],
    budget: Budget,
    pub tried: Vec<(Candidate, Reading)>,
}

impl Budget {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// The largest share of any limit that `reading` takes. Bytes are exact, so need no margin.
    pub fn usage(&self, reading: &Reading) -> f64 {
        let share =
            |value: f64, limit: f64| if value > 0.0 { value / limit.max(1e-9) } else { 0.0 };
        let bytes = self
            .bytes
            .map(|limit| share(reading.bytes as f64, limit as f64))
            .filter(|share| *share > 1.0);
        let shares = [
            self.flip.map(|limit| share(reading.flip, limit)),
            self.pop.map(|limit| share(reading.pop, limit)),
            bytes,
        ];
        shares.into_iter().flatten().fold(0.0, f64::max)
    }
}

impl<'a> Search<'a> {
    pub fn new(subjects: &'a [Subject], budget: Budget) -> Self {
        Self { subjects, budget, tried: Vec::new() }
    }

    /// Up to `count` that have not been tried: seeds at first, and then changes to the best so far.
    pub fn propose(&self, count: usize) -> Vec<Candidate> {
        let may_fade = self.budget.pop.is_some();
        if self.tried.is_empty() {
            let seeds: Vec<_> =
                self.subjects.iter().map(|subject| subject.seeds(may_fade)).collect();
            return (0..seeds[0].len().min(count))
                .map(|at| seeds.iter().map(|genes| genes[at].clone()).collect())
                .collect();
        }
        let mut random = random_stream(self.tried.len() as u64, "tune");
        let mut pick = |count: usize| (random() * count as f64) as usize;
        let (parents, mut children) = (self.parents(), Vec::<Candidate>::new());
        for _ in 0..50 * count {
            // The better of two picks, so that the best parent has the most children.
            let mut child = parents[pick(parents.len()).min(pick(parents.len()))].clone();
            for _ in 0..=pick(3) / 2 {
                let group = pick(child.len());
                child[group] = match pick(6) {
                    0 => parents[pick(parents.len())][group].clone(),
                    _ => self.subjects[group].mutated(&child[group], may_fade, &mut pick),
                };
            }
            if children.len() < count
                && !children.contains(&child)
                && self.tried.iter().all(|(known, _)| *known != child)
            {
                children.push(child);
            }
        }
        children
    }

    fn parents(&self) -> Vec<&Candidate> {
        if !self.budget.is_set() {
            return self.front().into_iter().map(|(candidate, _)| candidate).collect();
        }
        let score = |reading: &Reading| {
            reading.cost * (1.0 + PENALTY * (self.budget.usage(reading) - MARGINS[1]).max(0.0))
        };
        let mut ranked: Vec<_> = self.tried.iter().collect();
        ranked.sort_by(|a, b| score(&a.1).total_cmp(&score(&b.1)));
        let kinds = |candidate: &Candidate| Vec::from_iter(candidate.iter().map(Genes::kind));
        let mut parents: Vec<&Candidate> = Vec::new();
        for (candidate, _) in ranked {
            if parents.len() < PARENTS
                && parents.iter().filter(|parent| kinds(parent) == kinds(candidate)).count() < 2
            {
                parents.push(candidate);
            }
        }
        parents
    }

    /// Of cost and error.
    fn front(&self) -> Vec<&(Candidate, Reading)> {
        let points: Vec<_> =
            self.tried.iter().map(|(_, reading)| [reading.cost, reading.flip]).collect();
        self.tried
            .iter()
            .zip(pareto::front(&points))
            .filter(|(_, is_on_it)| *is_on_it)
            .map(|(tried, _)| tried)
            .collect()
    }

    /// With a budget, the cheapest within it. Without, choices along the front, from the most faithful.
    pub fn finalists(&self) -> Vec<&(Candidate, Reading)> {
        let cheaper = |tried: &&(Candidate, Reading)| tried.1.cost < 1.0;
        let mut finalists: Vec<&(Candidate, Reading)> = Vec::new();
        if self.budget.is_set() {
            let within = |share: f64| {
                self.tried
                    .iter()
                    .filter(cheaper)
                    .filter(move |(_, reading)| self.budget.usage(reading) <= share)
            };
            finalists.extend(
                MARGINS
                    .into_iter()
                    .filter_map(|share| within(share).min_by(|a, b| a.1.cost.total_cmp(&b.1.cost))),
            );
            finalists.dedup();
            return finalists;
        }
        for taste in TASTES {
            let left =
                self.front().into_iter().filter(cheaper).filter(|tried| !finalists.contains(tried));
            let score = |reading: &Reading| reading.cost + taste * reading.flip;
            finalists.extend(left.min_by(|a, b| score(&a.1).total_cmp(&score(&b.1))));
        }
        finalists.sort_by(|a, b| a.1.flip.total_cmp(&b.1.flip));
        finalists
    }

    /// Of those that cost less than full detail, the one that is least over the budget.
    pub fn nearest(&self) -> Option<Reading> {
        let cheaper =
            self.tried.iter().map(|(_, reading)| *reading).filter(|reading| reading.cost < 1.0);
        cheaper.min_by(|a, b| self.budget.usage(a).total_cmp(&self.budget.usage(b)))
    }
}
