//! Lasting changes of level in a series of runs.
//!
//! The series is cut into flat pieces at the least cost, where each cut costs a penalty and no
//! point can cost more than a cap, so that one odd night is never a shift (Fearnhead and
//! Rigaill, "Changepoint Detection in the Presence of Outliers").

use std::ops::Range;

use super::stats::median;

/// The share by which a frame time must change to be marked.
pub const LEAST_SHIFT: f64 = 0.03;
/// In squared standard deviations. The penalty makes a shift take four or five runs to show.
const CAP: f64 = 9.0;
const PENALTY: f64 = 30.0;
/// The median size of a step between two normal values, in standard deviations.
const STEP_TO_SIGMA: f64 = 0.9539;
/// The levels that a piece may take are this many of the series' own values at most.
const MOST_LEVELS: usize = 1000;

/// A stretch of a series, and its median.
#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub span: Range<usize>,
    pub value: f64,
}

/// The levels of `series`, in order. Neighbours differ by `least_change` or more.
pub fn levels(series: &[f64], least_change: f64) -> Vec<Level> {
    let level = |span: Range<usize>| Level {
        value: median(series[span.clone()].iter().copied()).expect("not empty"),
        span,
    };
    let mut levels: Vec<Level> = pieces(series, least_change).into_iter().map(level).collect();
    loop {
        let change = |at: &usize| (levels[*at].value - levels[at - 1].value).abs();
        let closest = (1..levels.len()).min_by(|a, b| change(a).total_cmp(&change(b)));
        let Some(at) = closest.filter(|at| change(at) < least_change) else { return levels };
        let end = levels.remove(at).span.end;
        levels[at - 1] = level(levels[at - 1].span.start..end);
    }
}

fn pieces(series: &[f64], least_change: f64) -> Vec<Range<usize>> {
    let noise = median(series.windows(2).map(|pair| (pair[1] - pair[0]).abs())).unwrap_or(0.0)
        / STEP_TO_SIGMA;
    // Very steady series would otherwise make a shift of every wobble.
    let sigma = noise.max(least_change / 4.0).max(f64::MIN_POSITIVE);

    // For each level: the least cost of the series so far if it ends there, and where that
    // last piece starts.
    let stride = series.len().div_ceil(MOST_LEVELS).max(1);
    let mut paths: Vec<(f64, f64, usize)> =
        series.iter().step_by(stride).map(|level| (*level, 0.0, 0)).collect();
    let mut best_cost = 0.0;
    let mut best_starts = Vec::new();
    for (index, value) in series.iter().enumerate() {
        for (level, cost, start) in &mut paths {
            if best_cost + PENALTY < *cost {
                (*cost, *start) = (best_cost + PENALTY, index);
            }
            *cost += ((value - *level) / sigma).powi(2).min(CAP);
        }
        let (_, cost, start) = paths.iter().min_by(|a, b| a.1.total_cmp(&b.1)).expect("not empty");
        best_cost = *cost;
        best_starts.push(*start);
    }

    let piece_ending = |end: usize| (end > 0).then(|| best_starts[end - 1]..end);
    let mut pieces: Vec<_> =
        std::iter::successors(piece_ending(series.len()), |later| piece_ending(later.start))
            .collect();
    pieces.reverse();
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random_stream;

    /// Where levels start in a year of about normal noise with a deviation of 0.02, plus `signal`.
    fn starts(seed: u64, signal: impl Fn(usize) -> f64) -> Vec<usize> {
        let mut random = random_stream(seed, "nights");
        let series: Vec<f64> = (0..365)
            .map(|night| signal(night) + 0.02 * ((0..12).map(|_| random()).sum::<f64>() - 6.0))
            .collect();
        levels(&series, 0.02).iter().skip(1).map(|level| level.span.start).collect()
    }

    #[test]
    fn noise_and_odd_nights_are_no_shift() {
        for seed in 0..20 {
            assert_eq!(starts(seed, |night| if night % 50 < 2 { 1.0 } else { 0.0 }), [0usize; 0]);
        }
    }

    #[test]
    fn a_step_is_found_where_it_is_even_five_nights_ago() {
        assert_eq!(
            starts(1, |night| if (100..200).contains(&night) { 0.15 } else { 0.0 }),
            [100, 200]
        );
        assert_eq!(starts(1, |night| if night >= 360 { 0.15 } else { 0.0 }), [360]);
    }

    #[test]
    fn short_and_flat_series_have_one_level_or_none() {
        assert_eq!(levels(&[], 0.02), []);
        assert_eq!(levels(&[3.0; 9], 0.0), [Level { span: 0..9, value: 3.0 }]);
    }
}
