//! Estimates of a shift from paired differences, with confidence intervals. Nothing is resampled.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::stats::{mean, quantile, sorted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The Hodges–Lehmann estimate, with the exact interval of Wilcoxon's signed-rank test.
    SignedRank,
    /// The mean, with Student's interval. It assumes that the differences are normal.
    StudentT,
    /// Too few differences for any interval.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub shift: f64,
    pub interval: Option<[f64; 2]>,
    pub method: Method,
    /// How many differences it rests on.
    pub count: usize,
}

/// The interval misses the true shift with a probability of `alpha` at most, and is `None` if
/// there are too few differences to promise that. Ties and zeros are kept, which can only make
/// it safer. `differences` is not empty.
pub fn signed_rank(differences: &[f64], alpha: f64) -> Estimate {
    let pairs = (0..differences.len())
        .flat_map(|i| differences[i..].iter().map(move |b| (differences[i] + b) / 2.0));
    let walsh = sorted(pairs);
    let trimmed = rejected_sums(differences.len(), alpha).checked_sub(1);
    let interval = trimmed.map(|skip| [walsh[skip], walsh[walsh.len() - 1 - skip]]);
    let method = if interval.is_some() { Method::SignedRank } else { Method::None };
    Estimate { shift: quantile(&walsh, 0.5), interval, method, count: differences.len() }
}

/// How many of the lowest rank sums of `count` differences together fit in a tail of `alpha` / 2.
pub fn rejected_sums(count: usize, alpha: f64) -> usize {
    // Each rank is in the sum or not with even odds. Only the lower half is needed.
    let mut odds = vec![0.0; count * (count + 1) / 4 + 1];
    odds[0] = 1.0;
    for rank in 1..=count {
        for sum in (0..odds.len()).rev() {
            odds[sum] = (odds[sum] + sum.checked_sub(rank).map_or(0.0, |rest| odds[rest])) / 2.0;
        }
    }
    let mut tail = 0.0;
    odds.iter()
        .take_while(|&&chance| {
            tail += chance;
            tail <= alpha / 2.0
        })
        .count()
}

/// `differences` is not empty.
pub fn student_t(differences: &[f64], alpha: f64) -> Estimate {
    let count = differences.len() as f64;
    let shift = mean(differences.iter().copied()).expect("not empty");
    let Ok(distribution) = StudentsT::new(0.0, 1.0, count - 1.0) else {
        return Estimate { shift, interval: None, method: Method::None, count: differences.len() };
    };
    let variance = differences.iter().map(|x| (x - shift).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = distribution.inverse_cdf(1.0 - alpha / 2.0) * (variance / count).sqrt();
    Estimate {
        shift,
        interval: Some([shift - reach, shift + reach]),
        method: Method::StudentT,
        count: differences.len(),
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(match self {
            Self::SignedRank => "exact signed-rank",
            Self::StudentT => "Student's t",
            Self::None => "none",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DIFFERENCES: [f64; 12] = [
        0.031, -0.012, 0.044, 0.008, 0.023, -0.027, 0.0565, 0.0171, 0.0392, 0.0013, 0.2704, 0.0149,
    ];

    #[track_caller]
    fn assert_is(estimate: Estimate, expected: [f64; 3]) {
        let [low, high] = estimate.interval.unwrap();
        for (found, expected) in [estimate.shift, low, high].into_iter().zip(expected) {
            assert!((found - expected).abs() < 1e-9, "{estimate:?}");
        }
    }

    /// R 4.2.2: `wilcox.test(x, conf.int = TRUE, conf.level = 1 - alpha, exact = TRUE)`.
    #[test]
    fn signed_rank_estimates_are_those_of_r() {
        assert_is(signed_rank(&DIFFERENCES, 0.05), [0.0228, 0.00255, 0.05025]);
        assert_is(signed_rank(&DIFFERENCES, 0.05 / 3.0), [0.0228, -0.002, 0.13585]);
        assert_is(signed_rank(&DIFFERENCES, 0.01 / 12.0), [0.0228, -0.027, 0.2704]);
    }

    /// R 4.2.2: `qsignrank(alpha / 2, count)`.
    #[test]
    fn critical_rank_sums_are_those_of_r() {
        let sums = |alpha| [6, 12, 24, 48, 200].map(|count| rejected_sums(count, alpha));
        assert_eq!(sums(0.05), [1, 14, 82, 397, 8445]);
        assert_eq!(sums(0.01 / 3.0), [0, 4, 51, 307, 7655]);
    }

    /// R has no exact interval with ties. SciPy 1.17.1's `wilcoxon(x - shift)`, over all
    /// permutations, has p = 0.038 at 0.25, 0.25 at 0.75, 0.10 at 2.25 and 0.026 at 2.75.
    #[test]
    fn with_ties_and_zeros_the_interval_is_what_scipy_does_not_reject() {
        let tied = [0.0, 0.0, 1.0, 1.0, 1.0, 2.0, 2.0, -1.0, 3.0, 3.0, 5.0, 0.0];
        assert_is(signed_rank(&tied, 0.05), [1.5, 0.5, 2.5]);
        assert_is(signed_rank(&[0.0; 12], 0.05), [0.0; 3]);
    }

    /// R 4.2.2: `t.test(x)`.
    #[test]
    fn student_s_interval_is_that_of_r() {
        assert_is(
            student_t(&DIFFERENCES[..3], 0.05),
            [0.021, -0.051_806_851_372_9, 0.093_806_851_372_9],
        );
    }

    #[test]
    fn too_few_differences_give_no_interval() {
        assert_eq!(signed_rank(&DIFFERENCES[..5], 0.05).interval, None);
        assert_eq!(student_t(&DIFFERENCES[..1], 0.05).interval, None);
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        /// Under no shift, every pattern of signs is as likely as any other.
        #[test]
        fn the_interval_misses_no_more_often_than_it_says(sizes in prop::collection::vec(0..5i32, 8)) {
            let misses = (0..256i32).filter(|&signs| {
                let signed = sizes.iter().enumerate().map(|(bit, &size)| f64::from(size * (1 - 2 * (signs >> bit & 1))));
                let [low, high] = signed_rank(&Vec::from_iter(signed), 0.1).interval.unwrap();
                low > 0.0 || high < 0.0
            });
            prop_assert!(misses.count() as f64 <= 0.1 * 256.0);
        }
    }
}
