//! What a run compares, how sure it has to be, and when it looks. All of it is fixed before the
//! first trial.

use std::collections::BTreeSet;

use super::interval::{self, Estimate};
use crate::experiment::{Backend, Experiment, Name, Settings};
use crate::metric::Metric;
use crate::record::{Adapter, Arm, EngineSupport, Purpose, Run, Side};

/// With `count = "auto"`, the data are looked at after this many trials and at no other time.
pub const LOOKS: [u32; 3] = [12, 24, 48];
/// The most arms that one set of workers holds, which bounds their memory.
pub const BATCH: usize = 16;
/// Of each comparison in a study.
const STUDY_ERROR_RATE: f64 = 0.05;
/// Of all the comparisons in a gate together.
pub const GATE_ERROR_RATE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub experiment: &'a Experiment,
    pub purpose: &'a Purpose,
    pub backends: usize,
    pub support: &'a [EngineSupport],
}

impl<'a> Design<'a> {
    pub fn of(run: &'a Run) -> Self {
        Self {
            experiment: &run.experiment,
            purpose: &run.info.purpose,
            backends: run.info.backends.len(),
            support: &run.info.support,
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
        EngineSupport::of(self.support, arm).is_none_or(|support| support.unsupported.is_none())
    }

    /// `usual` is the backend's.
    pub(super) fn adapter_of(&self, arm: &Arm, usual: &'a Adapter) -> &'a Adapter {
        EngineSupport::of(self.support, arm).map_or(usual, |support| &support.adapter)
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
        let (mut batches, mut batch) = (Vec::new(), Vec::new());
        for arm in
            arms.iter().filter(|arm| self.reference(arm).is_some() || !references.contains(arm))
        {
            if batch.len() + 2 > BATCH {
                batches.push(std::mem::take(&mut batch));
            }
            for member in self.reference(arm).into_iter().chain([arm.clone()]) {
                if !batch.contains(&member) {
                    batch.push(member);
                }
            }
        }
        batches.push(batch);
        batches
    }

    /// What an arm's pictures are compared with: its reference or else itself, and for a budget on
    /// its error, the baseline variant.
    pub fn picture_pairs(&self, arm: &Arm) -> Vec<(Arm, Arm)> {
        let budget = self.budget(arm, Metric::ImageError);
        let budgeted = budget.map(|_| self.budget_reference(arm));
        let mut references = Vec::from_iter(
            self.reference(arm).or_else(|| arm.side.is_subject().then(|| arm.clone())),
        );
        references.extend(budgeted.filter(|_| arm.side.is_subject()));
        references.dedup();
        references.into_iter().map(|reference| (arm.clone(), reference)).collect()
    }

    /// Those of an arm's variant in the experiment.
    pub fn settings(&self, arm: &Arm) -> &'a Settings {
        let variant = self.experiment.variant(&arm.variant);
        variant.map_or(&self.experiment.settings, |variant| &variant.settings)
    }

    pub fn budget(&self, arm: &Arm, metric: Metric) -> Option<f64> {
        self.settings(arm).budgets.get()?.on(metric)
    }

    pub fn budget_reference(&self, arm: &Arm) -> Arm {
        Arm { variant: self.experiment.reference(&arm.variant).clone(), ..arm.clone() }
    }

    /// The margin of a time that decides the run, and `None` for one that is only reported.
    pub fn margin(&self, metric: Metric) -> Option<f64> {
        let decides = metric == Metric::Frame || matches!(self.purpose, Purpose::Gate { .. });
        self.experiment.settings.gate.margin.get(metric).filter(|_| decides)
    }

    /// The times that decide the run.
    pub fn deciding(&self) -> impl Iterator<Item = Metric> {
        Metric::compared().filter(|metric| self.margin(*metric).is_some())
    }

    /// How many comparisons share one error rate.
    fn family(&self) -> usize {
        match self.purpose {
            Purpose::Study => 1,
            Purpose::Gate { variants, .. } => {
                let unsupported = self.support.iter().filter(|support| {
                    support.unsupported.is_some() && variants.contains(&support.variant)
                });
                let pairs = variants.len() * self.backends - unsupported.count();
                pairs.max(1) * self.deciding().count()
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::ExperimentFile;

    fn looks_and_alpha(purpose: &Purpose, backends: usize, keys: &str) -> (Vec<u32>, f64) {
        let text = format!("groups.trees.model = \"builtin:conifer\"\n{keys}");
        let design = Design {
            experiment: &ExperimentFile::new("a.toml", &text)
                .resolve(&mut crate::experiment::NoAssets)
                .unwrap(),
            purpose,
            backends,
            support: &[],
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
