//! Is the candidate as good as the baseline, and can this machine tell?

use super::{Check, Context, Kind, Limit, Status};
use crate::analysis::comparison::Comparison;
use crate::analysis::design::Design;
use crate::analysis::quality::score;
use crate::analysis::verdict::Verdict;
use crate::error::Result;
use crate::metric::{Aggregation, Metric, Statistic};
use crate::record::{Arm, Side};

/// The other side of a gate's candidate.
fn baseline(context: &Context<'_>) -> Option<Arm> {
    Design::of(context.run)
        .reference(&context.observation.arm)
        .filter(|of| of.side == Side::Baseline)
}

pub const GATE_COUNTS: Kind = Kind {
    name: "gate-counts",
    purpose: "The candidate's counts are within their margins of the baseline's.",
    rows: counts,
};

/// Counts are exact, so any rise past the margin fails, and any fall passes.
fn counts(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { tables, observation, settings, .. } = context;
    let theirs = baseline(context).and_then(|baseline| tables.summary_of(&baseline));
    let Some((ours, theirs)) = tables.summary_of(&observation.arm).zip(theirs) else {
        return Ok(Vec::new());
    };
    let mut rows = Vec::new();
    for (metric, margin) in settings.gate.margin.iter() {
        if !matches!(metric.row().aggregation, Aggregation::Timeline | Aggregation::Once) {
            continue;
        }
        // In a still scene the maximum only repeats the mean.
        let moves = settings.timeline_frames() > 1;
        for figure in metric.figures().filter(|of| moves || of.statistic == Statistic::Mean) {
            let row = context.row(format!("{metric}{}", figure.statistic.suffix()));
            rows.push(match (ours.get(figure), theirs.get(figure)) {
                (None, None) | (Some(0.0), Some(0.0)) => continue,
                (Some(now), Some(before)) => row
                    .judged(now, Limit::AtMost(before * (1.0 + margin)))
                    .noting(format!("the baseline has {}", (before * 100.0).round() / 100.0)),
                _ => row.noting("only one side counts it"),
            });
        }
    }
    Ok(rows)
}

pub const GATE_PICTURE: Kind = Kind {
    name: "gate-picture",
    purpose: "The candidate draws the baseline's picture.",
    rows: picture,
};

/// By the worst frame's larger mean, so that neither the instances nor the ground can change unseen.
fn picture(context: &Context<'_>) -> Result<Vec<Check>> {
    let Context { run, observation, pictures, settings, .. } = context;
    let margin = settings.gate.margin.get(Metric::ImageError);
    let Some((baseline, margin)) = baseline(context).zip(margin) else { return Ok(Vec::new()) };
    let score = score(run, &observation.arm, &baseline, pictures)?;
    let row = |error| context.row(Metric::ImageError).judged(error, Limit::AtMost(margin));
    Ok(Vec::from_iter(score.map(|score| row(score.severity))))
}

pub const GATE_TIME: Kind = Kind {
    name: "gate-time",
    purpose: "The candidate is no slower than its margin allows.",
    rows: times,
};

fn times(context: &Context<'_>) -> Result<Vec<Check>> {
    let arm = &context.observation.arm;
    if arm.side != Side::Candidate {
        return Ok(Vec::new());
    }
    if baseline(context).is_none() {
        return Ok(vec![context.row(Metric::Frame).noting("the baseline has no such variant")]);
    }
    let row = |metric| time(context.row(metric), context.tables.comparison_of(arm, metric));
    Ok(Design::of(context.run).deciding().map(row).collect())
}

/// The value is the estimate, but it is the interval that decides.
fn time(row: Check, comparison: Option<&Comparison>) -> Check {
    let Some(comparison) = comparison else {
        return row.uninformative().noting("the adapter does not measure it");
    };
    let status = match Verdict::of_time(comparison) {
        Verdict::Fail => Status::Fail,
        Verdict::Inconclusive => Status::Uninformative,
        Verdict::Pass => Status::Pass,
    };
    let note = match comparison.low.zip(comparison.high) {
        Some((low, high)) => format!("the interval is {low:.3} to {high:.3}"),
        None => "too few trials for an interval".into(),
    };
    let (value, limit) = (Some(comparison.ratio), Some(1.0 + comparison.margin));
    Check { value, limit, status, ..row }.noting(note)
}

pub const TIMING: Kind = Kind {
    name: "timing",
    purpose: "An identical twin is not called different. Control: a copy with planted extra work.",
    rows: timing,
};

fn timing(context: &Context<'_>) -> Result<Vec<Check>> {
    let [twin, planted] = [Side::Twin, Side::Planted].map(|side| {
        context
            .tables
            .comparison_of(&Arm { side, ..context.observation.arm.clone() }, Metric::Frame)
    });
    let Some(twin) = twin else { return Ok(Vec::new()) };
    let row = context.row("proven_change");
    let Some((low, high)) = twin.low.zip(twin.high) else {
        return Ok(vec![row.uninformative().noting("too few trials for an interval")]);
    };
    // How far the interval's nearer end is from no change.
    let change = (low.max(high.recip()) - 1.0).max(0.0);
    let slowdown = planted.and_then(|planted| planted.low).map(|low| (low - 1.0).max(0.0));
    Ok(vec![row.controlled(change, Limit::AtMost(twin.margin), slowdown)])
}
