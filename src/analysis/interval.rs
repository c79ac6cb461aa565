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
    Estimate { shift: quantile(&walsh, 0.5), interval, method }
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
        return Estimate { shift, interval: None, method: Method::None };
    };
    let variance = differences.iter().map(|x| (x - shift).powi(2)).sum::<f64>() / (count - 1.0);
    let reach = distribution.inverse_cdf(1.0 - alpha / 2.0) * (variance / count).sqrt();
    Estimate { shift, interval: Some([shift - reach, shift + reach]), method: Method::StudentT }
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
