//! The findings of a gate and of a calibration.

use super::comparison::sentence;
use crate::analysis::Tables;
use crate::analysis::checks::{Check, GATE_COUNTS, GATE_PICTURE};
use crate::analysis::comparison::{Change, Comparison};
use crate::analysis::conditions;
use crate::analysis::design::{Design, LOOKS};
use crate::analysis::summary::Summary;
use crate::analysis::verdict::Verdict;
use crate::experiment::Backend;
use crate::metric::{Aggregation, Figure, Gating, Metric, Statistic};
use crate::record::{Arm, Run, Side};
use crate::report::numbers::{figure, optional, percent, ratio};

/// One line a variant, those that failed first.
pub fn variants(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let design = Design::of(run);
    let candidates = design.arms(backend).into_iter().filter(|arm| arm.side == Side::Candidate);
    let lines = candidates.map(|arm| {
        let is_own = |check: &&Check| check.backend == backend && check.variant == arm.variant;
        let failed: Vec<&Check> = tables.failed_checks().filter(is_own).collect();
        let story = match design.reference(&arm) {
            Some(baseline) => story(run, tables, &arm, &baseline, &failed).join(" "),
            None => "The baseline has no such variant, so it is not compared.".into(),
        };
        (failed.is_empty(), format!("{}: {story}", arm.variant))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort_by_key(|(is_sound, _)| *is_sound);
    lines.into_iter().map(|(_, line)| line).collect()
}

fn story(run: &Run, tables: &Tables, arm: &Arm, baseline: &Arm, failed: &[&Check]) -> Vec<String> {
    let design = Design::of(run);
    let mut sentences = Vec::new();
    let changes = tables
        .summary_of(baseline)
        .zip(tables.summary_of(arm))
        .map_or(Vec::new(), |(before, after)| changes(before, after));
    if !changes.is_empty() {
        let rose = failed.iter().any(|check| check.is(&GATE_COUNTS));
        let outcome = if rose {
            "which is past the margin and fails the gate"
        } else {
            "which the margins allow"
        };
        sentences.push(format!("The workload changed, {outcome}: {}.", changes.join(", ")));
    }
    let [before, after] =
        [baseline, arm].map(|arm| run.observation(arm).and_then(|observation| observation.size));
    let resized = before.zip(after).filter(|_| before != after);
    if let Some(([width, height], [new_width, new_height])) = resized {
        sentences.push(format!("The workload changed: the picture went from {width}×{height} to {new_width}×{new_height}."));
    }
    for check in failed.iter().filter(|check| check.is(&GATE_PICTURE)) {
        sentences.push(format!(
            "The picture changed by a FLIP of {}, over the margin of {}.",
            optional(check.value),
            optional(check.limit)
        ));
    }
    for metric in design.deciding() {
        sentences.push(match tables.comparison_of(arm, metric) {
            Some(row) => time(row, !changes.is_empty() || resized.is_some()),
            None => format!("The adapter does not measure {metric} time, so that is undecided."),
        });
    }
    sentences
}

fn changes(before: &Summary, after: &Summary) -> Vec<String> {
    let gated = Metric::matching(|row| {
        row.aggregation != Aggregation::Samples && matches!(row.gating, Gating::Always(_))
    });
    let values = |of: Figure| before.get(of).zip(after.get(of));
    let changes = gated.flat_map(Metric::figures).filter_map(|of| {
        let (from, to) = values(of).filter(|(from, to)| from != to)?;
        let is_peak = of.statistic == Statistic::Max;
        // Under a still camera, a peak only repeats the mean.
        if is_peak && values(of) == values(of.metric.figure(Statistic::Mean)) {
            return None;
        }
        let (peak, name) = (if is_peak { "peak " } else { "" }, of.metric.row().column);
        Some(format!(
            "{peak}{} went from {} to {}",
            name.replace('_', " "),
            figure(from),
            figure(to)
        ))
    });
    changes.collect()
}

fn time(row: &Comparison, workload_changed: bool) -> String {
    let subject = format!("The candidate's {}", row.metric);
    match (row.verdict, row.high) {
        (Change::Slower, _) if workload_changed => {
            format!(
                "With that workload, its {} takes {} more time.",
                row.metric,
                percent(row.ratio - 1.0)
            )
        }
        (Change::Inconclusive, Some(high)) if Verdict::of_time(row) == Verdict::Pass => {
            format!(
                "{subject} is no slower than the margin allows: at most {} times the baseline's.",
                ratio(high)
            )
        }
        _ => sentence(&subject, row, "the baseline's"),
    }
}

pub fn calibration(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let condition = |kind| {
        tables.conditions.iter().find(|row| row.backend == backend && row.condition == kind)?.value
    };
    let mut sentences = Vec::new();
    let margins = conditions::Kind::MARGINS.into_iter().zip(LOOKS);
    let margins: Vec<_> = margins
        .filter_map(|(kind, trials)| {
            Some(format!("{} in {trials} trials", percent(condition(kind)?)))
        })
        .collect();
    if !margins.is_empty() {
        sentences.push(format!(
            "A gate of one variant here can hold a margin of about {}.",
            margins.join(", ")
        ));
    }
    if let Some(noise) = condition(conditions::Kind::Noise) {
        sentences.push(format!(
            "From trial to trial, the ratio of two workers' times spreads by {}.",
            percent(noise)
        ));
    }
    let planted =
        run.info.builds.iter().find_map(|build| build.planted).map_or(String::new(), percent);
    for row in tables
        .comparisons
        .iter()
        .filter(|row| row.backend == backend && row.metric == Metric::Frame)
    {
        let subject = if row.side == Side::Twin {
            "The identical twin".into()
        } else {
            format!("The copy with {planted} of planted work")
        };
        sentences.push(sentence(&subject, row, "the original"));
    }
    sentences
}
