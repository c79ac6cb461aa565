//! Is the candidate as good as the baseline, and can this machine tell?

use super::{Check, Kind, Limit, Status, Subject};
use crate::analysis::comparison::{Comparison, Verdict};
use crate::analysis::design::Design;
use crate::analysis::quality::score;
use crate::analysis::summary::Summary;
use crate::analysis::timings::Metric;
use crate::error::Result;
use crate::record::{Arm, Side};

pub(super) fn all(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let Subject { run, tables, observation, .. } = subject;
    let design = Design::of(run);
    let arm = &observation.arm;
    let Some(baseline) = design.reference(arm) else {
        return Ok(vec![
            subject.check(Kind::GateTime, "frame").noting("the baseline has no such variant"),
        ]);
    };
    let summaries = tables.summary_of(arm).zip(tables.summary_of(&baseline));
    let mut checks = summaries.map_or(Vec::new(), |(ours, theirs)| counts(subject, ours, theirs));
    checks.push(picture(subject, &baseline)?);
    for metric in Metric::ALL.into_iter().filter(|metric| design.margin(*metric).is_some()) {
        checks.push(time(
            subject.check(Kind::GateTime, &metric.to_string()),
            tables.comparison_of(arm, metric),
        ));
    }
    Ok(checks)
}

/// Counts are exact, so any rise past the margin fails, and any fall passes.
fn counts(subject: &Subject<'_>, ours: &Summary, theirs: &Summary) -> Vec<Check> {
    let margins = &subject.run.experiment.settings.gate.margin;
    let check = |metric, margin: f64, count: fn(&Summary) -> f64| {
        let check = subject
            .check(Kind::GateCounts, metric)
            .judged(count(ours), Limit::AtMost(count(theirs) * (1.0 + margin)));
        check.noting(format!("the baseline has {}", (count(theirs) * 100.0).round() / 100.0))
    };
    let mut checks = vec![
        check("triangles", margins.triangles, |row| row.triangles),
        check("draws", margins.draws, |row| row.draws),
        check("bytes", margins.bytes, |row| row.atlas_bytes as f64),
    ];
    if subject.observation.timeline.len() > 1 {
        checks.push(check("triangles_max", margins.triangles, |row| row.triangles_max as f64));
        checks.push(check("draws_max", margins.draws, |row| row.draws_max.into()));
    }
    checks
}

/// By the worst frame's larger mean, so that neither the instances nor the ground can change unseen.
fn picture(subject: &Subject<'_>, baseline: &Arm) -> Result<Check> {
    let Subject { run, observation, pictures, .. } = subject;
    let error = score(run, &observation.arm, baseline, pictures)?.severity;
    let limit = Limit::AtMost(run.experiment.settings.gate.margin.flip);
    Ok(subject.check(Kind::GatePicture, "flip").judged(error, limit))
}

/// The value is the estimate, but it is the interval that decides.
fn time(check: Check, comparison: Option<&Comparison>) -> Check {
    let undecided = Check { status: Status::Uninformative, ..check };
    let Some(row) = comparison else { return undecided.noting("the adapter does not measure it") };
    let limit = 1.0 + row.margin;
    let undecided = Check { value: Some(row.ratio), limit: Some(limit), ..undecided };
    let Some((low, high)) = row.low.zip(row.high) else {
        return undecided.noting("too few trials for an interval");
    };

    let status = match row.verdict {
        Verdict::Slower => Status::Fail,
        _ if row.is_cleared() => Status::Pass,
        _ => Status::Uninformative,
    };
    Check { status, ..undecided }.noting(format!("the interval is {low:.3} to {high:.3}"))
}

/// An identical twin is not called different. Control: a copy with planted work.
pub(super) fn timing_controls(subject: &Subject<'_>) -> Check {
    let check = subject.check(Kind::Timing, "proven_change");
    let row = |side| {
        subject
            .tables
            .comparison_of(&Arm { side, ..subject.observation.arm.clone() }, Metric::Frame)
    };
    // How far the interval's nearer end is from no change.
    let proven = |row: &Comparison| Some((row.low?.max(row.high?.recip()) - 1.0).max(0.0));
    match row(Side::Twin).and_then(|twin| Some((proven(twin)?, twin.margin))) {
        Some((change, margin)) => {
            check.controlled(change, Limit::AtMost(margin), row(Side::Planted).and_then(proven))
        }
        None => Check { status: Status::Uninformative, ..check }
            .noting("too few trials for an interval"),
    }
}
