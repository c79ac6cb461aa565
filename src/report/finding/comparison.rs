//! One comparison in one sentence.

use crate::analysis::comparison::{Change, Comparison};
use crate::report::numbers::{counted, percent};

pub fn sentence(subject: &str, row: &Comparison, reference: &str) -> String {
    let change = percent((row.ratio - 1.0).abs());
    match (row.verdict, row.detectable) {
        (Change::Faster, _) => format!("{subject} takes {change} less time than {reference}."),
        (Change::Slower, _) => format!("{subject} takes {change} more time than {reference}."),
        (Change::Same, _) => {
            format!("{subject} is within {} of {reference}.", percent(row.margin))
        }
        (Change::Inconclusive, Some(least)) => format!(
            "{subject} against {reference} is inconclusive: {} could only have shown a change of {} or more.",
            counted(row.trials as usize, "trial"),
            percent(least),
        ),
        (Change::Inconclusive, None) => {
            format!(
                "{subject} against {reference} is inconclusive: {} cannot give an interval.",
                counted(row.trials as usize, "trial")
            )
        }
    }
}
