//! What a run compares, how sure it has to be, and when it stops. All of it is fixed before the
//! first trial.

use std::collections::BTreeSet;

use serde::Serialize;

use super::Tables;
use super::comparison::{Comparison, Verdict};
use super::interval::{self, Estimate};
use super::timings::{Metric, Timings};
use crate::experiment::{Backend, Experiment, Name};
use crate::record::{Adapter, Arm, Casting, Purpose, Run, Sample, Side};

/// With `count = "auto"`, the data are looked at after this many trials and at no other time.
pub const LOOKS: [u32; 3] = [12, 24, 48];
/// The most arms that one set of workers holds, which bounds their memory.
pub const BATCH: usize = 16;
/// Of each comparison in a study.
const STUDY_ERROR_RATE: f64 = 0.05;
/// Of all the comparisons in a gate together.
pub const GATE_ERROR_RATE: f64 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    Inconclusive,
}

#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub experiment: &'a Experiment,
    pub purpose: &'a Purpose,
    pub backends: usize,
    pub castings: &'a [Casting],
}

impl<'a> Design<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self {
            experiment: &run.experiment,
            purpose: &run.info.purpose,
            backends: run.info.backends.len(),
            castings: &run.info.castings,
        }
    }

    /// Every arm that is timed.
    pub fn arms(&self, backend: Backend) -> Vec<Arm> {
        let sides = |name: &Name| match self.purpose {
            Purpose::Study => &[Side::Main][..],
            Purpose::Gate { variants, .. } if variants.contains(name) => {
                &[Side::Baseline, Side::Candidate]
            }
            Purpose::Gate { .. } => &[Side::Candidate],
            Purpose::Calibration { variant } if variant == name => {
                &[Side::Main, Side::Twin, Side::Planted]
            }
            Purpose::Calibration { .. } => &[],
        };
        let names = self.experiment.variants.iter().map(|variant| &variant.name);
        names
            .flat_map(|name| {
                sides(name).iter().map(|&side| Arm { backend, side, variant: name.clone() })
            })
            .filter(|arm| self.is_drawn(arm))
            .collect()
    }

    fn is_drawn(&self, arm: &Arm) -> bool {
        Casting::of(self.castings, arm).is_none_or(|casting| casting.unsupported.is_none())
    }

    /// `usual` is our own renderer's.
    pub(super) fn adapter_of(&self, arm: &Arm, usual: &'a Adapter) -> &'a Adapter {
        Casting::of(self.castings, arm).map_or(usual, |casting| &casting.adapter)
    }

    /// What `arm` is compared with, if anything.
    pub fn reference(&self, arm: &Arm) -> Option<Arm> {
        let (side, variant) = match self.purpose {
            Purpose::Study => (Side::Main, self.experiment.reference(&arm.variant)),
            Purpose::Gate { variants, .. } => {
                (Side::Baseline, variants.iter().find(|name| **name == arm.variant)?)
            }
            Purpose::Calibration { variant } => (Side::Main, variant),
        };
        Some(Arm { backend: arm.backend, side, variant: variant.clone() })
            .filter(|reference| reference != arm)
    }

    pub fn pairs(&self, backend: Backend) -> Vec<(Arm, Arm)> {
        self.arms(backend)
            .into_iter()
            .filter_map(|arm| self.reference(&arm).map(|reference| (arm, reference)))
            .collect()
    }

    /// The arms that share workers in a trial, each with its reference.
    pub fn batches(&self, backend: Backend) -> Vec<Vec<Arm>> {
        let arms = self.arms(backend);
        if arms.len() <= BATCH {
            return vec![arms];
        }
        let references: BTreeSet<Arm> =
            self.pairs(backend).into_iter().map(|(_, reference)| reference).collect();
        let mut batches: Vec<Vec<Arm>> = Vec::new();
        for arm in
            arms.iter().filter(|arm| self.reference(arm).is_some() || !references.contains(arm))
        {
            if batches.last().is_none_or(|batch| batch.len() + 2 > BATCH) {
                batches.push(Vec::new());
            }
            let batch = batches.last_mut().expect("pushed above");
            batch.extend(Vec::from_iter(
                self.reference(arm)
                    .into_iter()
                    .chain([arm.clone()])
                    .filter(|arm| !batch.contains(arm)),
            ));
        }
        batches
    }

    /// What an arm's pictures are compared with: its reference or else itself, and for a budget on
    /// its error, the baseline variant.
    pub fn picture_pairs(&self, arm: &Arm) -> Vec<(Arm, Arm)> {
        let budgets = self
            .experiment
            .variant(&arm.variant)
            .and_then(|variant| variant.settings.budgets.get());
        let budgeted = budgets.and_then(|budgets| budgets.flip).map(|_| self.budget_reference(arm));
        let mut references = Vec::from_iter(
            self.reference(arm).or_else(|| arm.side.is_subject().then(|| arm.clone())),
        );
        references.extend(budgeted.filter(|_| arm.side.is_subject()));
        references.dedup();
        references.into_iter().map(|reference| (arm.clone(), reference)).collect()
    }

    pub fn budget_reference(&self, arm: &Arm) -> Arm {
        Arm { variant: self.experiment.reference(&arm.variant).clone(), ..arm.clone() }
    }

    /// The margin of a metric that decides the run, and `None` for one that is only reported.
    pub fn margin(&self, metric: Metric) -> Option<f64> {
        let margins = &self.experiment.settings.gate.margin;
        match metric {
            Metric::Frame => Some(margins.frame),
            _ if !matches!(self.purpose, Purpose::Gate { .. }) => None,
            Metric::Update => margins.update,
            Metric::Submit => margins.submit,
            Metric::Wait => margins.wait,
            Metric::Gpu => margins.gpu,
            Metric::Animate => margins.animate,
            Metric::Skin => margins.skin,
        }
    }

    /// How many comparisons share one error rate.
    fn family(&self) -> usize {
        let metrics = Metric::ALL.into_iter().filter_map(|metric| self.margin(metric)).count();
        match self.purpose {
            Purpose::Study => 1,
            Purpose::Gate { variants, .. } => {
                let is_left_out = |casting: &&Casting| {
                    casting.unsupported.is_some() && variants.contains(&casting.variant)
                };
                (variants.len() * self.backends - self.castings.iter().filter(is_left_out).count())
                    .max(1)
                    * metrics
            }
            Purpose::Calibration { .. } => 2 * self.backends,
        }
    }

    /// The chance that one comparison errs, over all looks.
    fn error_rate(&self) -> f64 {
        let rate = if *self.purpose == Purpose::Study { STUDY_ERROR_RATE } else { GATE_ERROR_RATE };
        rate / self.family() as f64
    }

    /// Whether `trials` are enough for a signed-rank interval.
    pub fn can_decide_in(&self, trials: u32) -> bool {
        interval::rejected_sums(trials as usize, self.alpha()) > 0
    }

    /// The trial counts at which the run may stop. It stops at the last one in any case.
    pub fn looks(&self) -> Vec<u32> {
        if let Some(count) = self.experiment.settings.trials.count.0 {
            return vec![count];
        }
        // A look too early to give an interval would only use up part of the error rate.
        let is_useful = |looks: &&[u32]| {
            interval::rejected_sums(looks[0] as usize, self.error_rate() / looks.len() as f64) > 0
        };
        (0..LOOKS.len()).map(|first| &LOOKS[first..]).find(is_useful).unwrap_or(&LOOKS).to_vec()
    }

    /// The chance that one interval, at one look, may miss.
    pub(super) fn alpha(&self) -> f64 {
        self.error_rate() / self.looks().len() as f64
    }

    pub(super) fn estimate(&self, log_ratios: &[f64]) -> Option<Estimate> {
        let ranked =
            (!log_ratios.is_empty()).then(|| interval::signed_rank(log_ratios, self.alpha()))?;
        let may_assume_normal = *self.purpose == Purpose::Study && ranked.interval.is_none();
        Some(if may_assume_normal { interval::student_t(log_ratios, self.alpha()) } else { ranked })
    }

    /// Whether, at a look, more trials on `adapter` have nothing left to decide.
    pub fn is_settled(&self, adapter: &Adapter, samples: &[Sample]) -> bool {
        let rows = self.compare(adapter, &Timings::new(samples));
        let mut deciding = rows.iter().filter(|row| self.margin(row.metric).is_some());
        match self.purpose {
            Purpose::Gate { .. } => {
                deciding.clone().any(|row| row.verdict == Verdict::Slower)
                    || deciding.all(Comparison::is_cleared)
            }
            _ => deciding.all(|row| row.verdict != Verdict::Inconclusive),
        }
    }

    /// What the times alone say.
    pub fn timing_outcome(&self, comparisons: &[Comparison]) -> Outcome {
        let deciding = || comparisons.iter().filter(|row| self.margin(row.metric).is_some());
        match self.purpose {
            Purpose::Study => Outcome::Pass,
            Purpose::Gate { .. } if deciding().any(|row| row.verdict == Verdict::Slower) => {
                Outcome::Fail
            }
            // A variant that was renamed or removed may have taken a regression with it.
            Purpose::Gate { lost, .. } if !lost.is_empty() => Outcome::Inconclusive,
            // A gated time that the adapter cannot measure has no row, and is not cleared.
            Purpose::Gate { .. }
                if deciding().filter(|row| row.is_cleared()).count() == self.family() =>
            {
                Outcome::Pass
            }
            Purpose::Calibration { .. }
                if deciding()
                    .all(|row| row.side != Side::Planted || row.verdict == Verdict::Slower) =>
            {
                Outcome::Pass
            }
            _ => Outcome::Inconclusive,
        }
    }

    pub fn outcome(&self, tables: &Tables) -> Outcome {
        match tables.failed_checks().next() {
            Some(_) => Outcome::Fail,
            None => self.timing_outcome(&tables.comparisons),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::Source;

    fn looks_and_alpha(purpose: &Purpose, backends: usize, keys: &str) -> (Vec<u32>, f64) {
        let text = format!("groups.trees.model = \"builtin:conifer\"\n{keys}");
        let design = Design {
            experiment: &Source::new("a.toml", &text)
                .resolve(&mut crate::experiment::NoAssets)
                .unwrap(),
            purpose,
            backends,
            castings: &[],
        };
        (design.looks(), design.alpha())
    }

    fn gate(variants: usize) -> Purpose {
        Purpose::Gate {
            variants: (0..variants).map(|name| name.to_string().parse().unwrap()).collect(),
            lost: Vec::new(),
            trials_replaced: false,
        }
    }

    #[test]
    fn the_error_rate_is_split_over_looks_and_in_a_gate_over_comparisons() {
        assert_eq!(looks_and_alpha(&Purpose::Study, 2, ""), (vec![12, 24, 48], 0.05 / 3.0));
        assert_eq!(looks_and_alpha(&Purpose::Study, 2, "trials.count = 3"), (vec![3], 0.05));
        assert_eq!(
            looks_and_alpha(&gate(2), 1, "gate.margin.gpu = 0.1"),
            (vec![12, 24, 48], 0.01 / 4.0 / 3.0)
        );
    }

    #[test]
    fn a_large_family_has_a_later_first_look() {
        assert_eq!(looks_and_alpha(&gate(4), 2, ""), (vec![24, 48], 0.01 / 8.0 / 2.0));
    }
}
