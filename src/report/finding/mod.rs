//! What a run found, in plain words.

mod comparison;
mod engines;
mod gate;
mod study;

use std::collections::BTreeSet;

use super::advice;
use super::numbers::{counted, percent};
use super::overview::standings;
use crate::analysis::Tables;
use crate::analysis::design::Design;
use crate::analysis::verdict::Verdict;
use crate::experiment::Backend;
use crate::record::{Purpose, Run};

/// The verdict, for a run whose job is to have one.
pub fn headline(run: &Run, tables: &Tables) -> Option<&'static str> {
    Some(match (&run.info.purpose, Verdict::of_run(&run.info.purpose, &tables.checks)) {
        (Purpose::Study, _) => return None,
        (Purpose::Gate { .. }, Verdict::Pass) => "The gate passed.",
        (Purpose::Gate { .. }, Verdict::Fail) => "The gate failed.",
        (Purpose::Gate { .. }, Verdict::Inconclusive) => "The gate is inconclusive.",
        (Purpose::Calibration { .. }, Verdict::Pass) => {
            "This machine's timing passed both controls."
        }
        (Purpose::Calibration { .. }, Verdict::Fail) => "The calibration failed.",
        (Purpose::Calibration { .. }, Verdict::Inconclusive) => {
            "These trials did not catch the planted work."
        }
    })
}

/// What a reader must know before believing any figure.
pub fn warnings(run: &Run, tables: &Tables) -> Vec<String> {
    let mut warnings = Vec::new();
    let failed: BTreeSet<String> =
        tables.failed_checks().map(|check| check.check.clone()).collect();
    if !failed.is_empty() {
        warnings.push(format!("Failed: {}.", Vec::from_iter(failed).join(", ")));
    }
    if let Some(share) = run.info.drill() {
        warnings.push(format!(
            "This is a drill: the candidate was slowed by {} on purpose.",
            percent(share)
        ));
    }
    if let Purpose::Gate { lost, trials_replaced, .. } = &run.info.purpose {
        warnings.extend(lost.iter().map(|name| {
            format!("The candidate lacks the baseline's variant {name}, so the gate cannot pass.")
        }));
        if *trials_replaced {
            warnings.push("The file's [trials] are too few for any verdict, so the gate started from the defaults.".into());
        }
    }
    for info in run.info.backends.iter().filter(|info| info.out_of_time) {
        let trials = counted(info.trials.len(), "trial");
        warnings.push(format!(
            "On {}, time ran out after {trials}. Raise --max-time or trials.max_seconds for more.",
            info.adapter.backend
        ));
    }
    if run.info.purpose != Purpose::Study && tables.comparisons.iter().any(|row| row.low.is_none())
    {
        let needed = (1..).find(|trials| Design::of(run).can_decide_in(*trials)).unwrap_or(0);
        warnings.push(format!("A verdict on time takes at least {needed} trials here."));
    }
    if run.info.builds.iter().any(|build| !build.optimized) {
        warnings.push(
            "A binary was built without optimizations, so its CPU times are far too high.".into(),
        );
    }
    if run.info.quick {
        warnings.push(
            "This is a quick run: it shows that the experiment works, and is too short to rely on."
                .into(),
        );
    } else {
        warnings.extend(tables.conditions.iter().filter_map(advice::warning));
    }
    warnings
}

/// The sentences for one backend, the most important first.
pub fn sentences(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let own = match run.info.purpose {
        Purpose::Study => {
            let standings = standings(tables, backend);
            let pacing = study::pacing(&standings, run.experiment.settings.render.refresh_hz);
            study::scenes(&standings).into_iter().chain([pacing]).collect()
        }
        Purpose::Gate { .. } => gate::variants(run, tables, backend),
        Purpose::Calibration { .. } => gate::calibration(run, tables, backend),
    };
    [own, engines::sentences(run, tables, backend)].concat()
}
