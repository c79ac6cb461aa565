//! Is a variant within the absolute limits of its file?

use super::{Check, Context, Kind, Limit};
use crate::analysis::design::Design;
use crate::analysis::quality::score;
use crate::error::Result;
use crate::metric::{Figure, Metric};
use crate::record::Purpose;

pub const BUDGET: Kind =
    Kind { name: "budget", purpose: "A figure is within its limit in the file.", rows: budgets };

fn budgets(context: &Context<'_>) -> Result<Vec<Check>> {
    let is_calibration = matches!(context.run.info.purpose, Purpose::Calibration { .. });
    let budgets = context.settings.budgets.get().filter(|_| !is_calibration);
    let rows = budgets.into_iter().flat_map(|budgets| budgets.iter()).map(|(figure, limit)| {
        let row = context.row(figure.budget_key());
        let Some(value) = value(context, figure)? else {
            return Ok(row.noting("it was not measured"));
        };
        let row = row.judged(value, Limit::AtMost(limit));
        Ok(match &context.observation.pops {
            Some(pops) if figure.metric == Metric::Pop => {
                let taken = pops.frames.len() + pops.between.len();
                let frames = context.settings.timeline_frames();
                row.noting(format!("the worst in {taken} of {frames} frames"))
            }
            _ => row,
        })
    });
    rows.collect()
}

fn value(context: &Context<'_>, figure: Figure) -> Result<Option<f64>> {
    let Context { run, tables, observation, pictures, settings, .. } = context;
    let arm = &observation.arm;
    Ok(match figure.metric {
        // In a gate the quality table is against the other side, so this is measured on its own.
        Metric::ImageError => score(run, arm, &Design::of(run).budget_reference(arm), pictures)?
            .and_then(|score| score.quality.flip_covered),
        Metric::Pop if settings.timeline_frames() == 1 => Some(0.0),
        Metric::Pop => tables.quality_of(arm).and_then(|row| row.pop_max),
        _ => tables.summary_of(arm).and_then(|row| row.get(figure)),
    })
}
