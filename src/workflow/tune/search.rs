//! Which candidates to try next, and which to confirm. Nothing here measures anything.

use std::iter::zip;

use super::Budget;
use super::setting::{Candidate, GroupFacts, Setting};
use crate::analysis::pareto;
use crate::random_stream;

const PARENTS: usize = 5;
/// Being a tenth over a budget counts as costing this many tenths more.
const PENALTY: f64 = 4.0;
/// Finalists are the cheapest within these shares of the budget, in case the first fails on new views.
const MARGINS: [f64; 4] = [1.0, 0.95, 0.85, 0.7];
/// Without a budget, how much error counts against cost in each choice that is offered.
const ERROR_WEIGHTS: [f64; 3] = [8.0, 2.5, 0.8];

/// Cost is a share of full detail's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub cost: f64,
    pub flip: f64,
    pub pop: f64,
    pub bytes: u64,
}

type Tried = (Candidate, Reading);

pub struct Search<'a> {
    groups: &'a [GroupFacts],
    budget: Budget,
    pub tried: Vec<Tried>,
}

impl Budget {
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }

    /// The largest share of any limit that `reading` takes. Bytes are exact, so need no margin.
    pub fn usage(&self, reading: &Reading) -> f64 {
        let share = |value: f64, limit: Option<f64>| limit.map_or(0.0, |it| value / it.max(1e-9));
        let exceeded = self.bytes.filter(|limit| reading.bytes > *limit);
        let bytes = share(reading.bytes as f64, exceeded.map(|limit| limit as f64));
        share(reading.flip, self.flip).max(share(reading.pop, self.pop)).max(bytes)
    }

    pub(super) fn nearest(&self, readings: impl Iterator<Item = Reading>) -> Option<Reading> {
        readings.min_by(|a, b| self.usage(a).total_cmp(&self.usage(b)))
    }
}

impl<'a> Search<'a> {
    pub fn new(groups: &'a [GroupFacts], budget: Budget) -> Self {
        Self { groups, budget, tried: Vec::new() }
    }

    /// Up to `count` that have not been tried: seeds at first, and then changes to the best so far.
    pub fn propose(&self, count: usize) -> Vec<Candidate> {
        let may_fade = self.budget.pop.is_some();
        if self.tried.is_empty() {
            let seeds: Vec<_> = self.groups.iter().map(|group| group.seeds(may_fade)).collect();
            return (0..seeds[0].len().min(count))
                .map(|at| seeds.iter().map(|settings| settings[at].clone()).collect())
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
                    _ => self.groups[group].mutated(&child[group], may_fade, &mut pick),
                };
            }
            let is_tried = self.tried.iter().any(|(known, _)| *known == child);
            if children.len() < count && !is_tried && !children.contains(&child) {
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
        let mut parents: Vec<&Candidate> = Vec::new();
        for (candidate, _) in ranked {
            let is_alike =
                |parent: &&&Candidate| zip(**parent, candidate).all(|(a, b)| a.is_same_kind(b));
            if parents.len() < PARENTS && parents.iter().filter(is_alike).count() < 2 {
                parents.push(candidate);
            }
        }
        parents
    }

    /// Of cost and error.
    fn front(&self) -> Vec<&Tried> {
        let points = Vec::from_iter(self.tried.iter().map(|(_, read)| [read.cost, read.flip]));
        let flagged = zip(&self.tried, pareto::front(&points));
        flagged.filter_map(|(tried, is_on_it)| is_on_it.then_some(tried)).collect()
    }

    /// With a budget, the cheapest within it. Without, choices along the front, from the most faithful.
    pub fn finalists(&self) -> Vec<&Candidate> {
        let mut finalists: Vec<&Tried> = Vec::new();
        if self.budget.is_set() {
            let cheapest = |margin: f64, may_jump: bool| {
                let fits = |(candidate, reading): &&Tried| {
                    self.budget.usage(reading) <= margin
                        && (may_jump || !candidate.iter().any(Setting::jumps_between_views))
                };
                self.cheaper().filter(fits).min_by(|a, b| a.1.cost.total_cmp(&b.1.cost))
            };
            finalists.extend(MARGINS.into_iter().filter_map(|margin| cheapest(margin, true)));
            finalists.dedup();
            // No census counts a card's jump to its next view, so screening can miss that pop.
            let safe = self.budget.pop.and_then(|_| cheapest(1.0, false));
            finalists.extend(safe.filter(|safe| !finalists.contains(safe)));
        } else {
            let front = self.front();
            for weight in ERROR_WEIGHTS {
                let is_left = |tried: &&Tried| front.contains(tried) && !finalists.contains(tried);
                let left = self.cheaper().filter(is_left);
                let score = |reading: &Reading| reading.cost + weight * reading.flip;
                finalists.extend(left.min_by(|a, b| score(&a.1).total_cmp(&score(&b.1))));
            }
            finalists.sort_by(|a, b| a.1.flip.total_cmp(&b.1.flip));
        }
        finalists.into_iter().map(|(candidate, _)| candidate).collect()
    }

    /// Those that cost less than full detail.
    pub fn cheaper(&self) -> impl Iterator<Item = &Tried> {
        self.tried.iter().filter(|(_, reading)| reading.cost < 1.0)
    }
}
