//! Is a variant within the absolute limits of its file?

use super::{Check, Kind, Limit, Subject};
use crate::analysis::design::Design;
use crate::analysis::quality::score;
use crate::error::Result;

pub(super) fn all(subject: &Subject<'_>) -> Result<Vec<Check>> {
    let Subject { run, tables, observation, pictures } = subject;
    let arm = &observation.arm;
    let budgets = subject.settings().and_then(|settings| settings.budgets.get());
    let Some((budgets, summary)) = budgets.zip(tables.summary_of(arm)) else {
        return Ok(Vec::new());
    };

    // In a gate the quality table is against the other side, so this is measured on its own.
    let flip = match budgets.flip {
        Some(_) => {
            let baseline = Design::of(run).budget_reference(arm);
            score(run, arm, &baseline, pictures)?.quality.flip_covered
        }
        None => None,
    };
    let count = |count: Option<u64>| count.map(|count| count as f64);
    let figures = [
        ("triangles", Some(summary.triangles_max as f64), count(budgets.triangles)),
        ("draws", Some(summary.draws_max.into()), count(budgets.draws)),
        ("bytes", Some(summary.atlas_bytes as f64), count(budgets.bytes)),
        ("flip", flip, budgets.flip),
        (
            "pop",
            tables
                .quality_of(arm)
                .and_then(|row| row.pop_max.or((observation.timeline.len() == 1).then_some(0.0))),
            budgets.pop,
        ),
        ("frame_ms", Some(summary.frame_ms), budgets.frame_ms),
        ("frame_p99_ms", Some(summary.frame_p99_ms), budgets.frame_p99_ms),
    ];
    let checks = figures.into_iter().filter_map(|(metric, value, limit)| {
        let (check, limit) = (subject.check(Kind::Budget, metric), limit?);
        Some(match value {
            Some(value) => {
                let check = check.judged(value, Limit::AtMost(limit));
                match observation.pops.as_ref().filter(|_| metric == "pop") {
                    Some(pops) => check.noting(format!(
                        "the worst in {} of {} frames",
                        pops.frames.len() + pops.between.len(),
                        observation.timeline.len()
                    )),
                    None => check,
                }
            }
            None => check.noting(if metric == "pop" {
                "it was not measured"
            } else {
                "no instance is in the picture"
            }),
        })
    });
    Ok(checks.collect())
}
