//! Which choices no other beats in every respect at once.

use super::Tables;
use crate::metric::Metric;
use crate::record::{Purpose, Run};

/// For each point, whether none of the others is as low in every cost and lower in one.
pub fn front<const N: usize>(points: &[[f64; N]]) -> Vec<bool> {
    let beats = |a: &[f64; N], b: &[f64; N]| a != b && a.iter().zip(b).all(|(a, b)| a <= b);
    points.iter().map(|point| !points.iter().any(|other| beats(other, point))).collect()
}

/// Marks the front of time, error, popping and memory among variants that share a reference.
pub fn mark(run: &Run, tables: &mut Tables) {
    let costs = tables.summary.iter().filter(|_| run.info.purpose == Purpose::Study).filter_map(
        |summary| {
            let arm = summary.arm();
            let quality = tables.quality_of(&arm)?;
            // Batches are timed apart, so only their ratios compare.
            let time = tables.comparison_of(&arm, Metric::Frame).map_or(1.0, |row| row.ratio);
            let costs = [
                time,
                quality.flip_covered.unwrap_or(0.0),
                quality.pop_max.unwrap_or(0.0),
                summary.mean(Metric::AtlasBytes).unwrap_or(0.0),
            ];
            Some(((arm.backend, run.experiment.reference(&arm.variant)), arm, costs))
        },
    );
    let mut costs: Vec<_> = costs.collect();
    costs.sort_by_key(|(scene, ..)| *scene);
    for rivals in costs.chunk_by(|a, b| a.0 == b.0) {
        for ((_, arm, _), is_on_it) in
            rivals.iter().zip(front(&Vec::from_iter(rivals.iter().map(|(.., costs)| *costs))))
        {
            let rows =
                tables.quality.iter_mut().filter(|row| arm.is(row.backend, row.side, &row.variant));
            rows.for_each(|row| row.pareto = Some(is_on_it));
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_is_beaten_in_everything_is_off_the_front() {
        let points = [[1.0, 5.0], [2.0, 2.0], [2.0, 3.0], [5.0, 1.0], [2.0, 2.0], [6.0, 6.0]];
        assert_eq!(super::front(&points), [true, true, false, true, true, false]);
    }
}
