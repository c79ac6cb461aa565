//! The finding of a comparison between variants.

use super::comparison::sentence;
use crate::analysis::comparison::{Change, Comparison};
use crate::report::numbers::{counted, figure, percent};
use crate::report::overview::Standing;

/// A variant fits the refresh budget if this share of its frames do.
const FITS: f64 = 0.99;
/// Past this many, variants are left to the table.
const MOST_NAMED: usize = 4;

/// A sweep that changes the scene has a baseline for each change, and gets a sentence for each.
pub fn scenes(standings: &[Standing<'_>]) -> Vec<String> {
    let references = standings.iter().filter(|reference| {
        standings
            .iter()
            .filter_map(|row| row.comparison)
            .any(|row| row.baseline == reference.summary.variant)
    });
    let scenes = references.map(|reference| {
        let rivals = standings.iter().filter(|row| {
            row.comparison.is_some_and(|row| row.baseline == reference.summary.variant)
        });
        speed(&Vec::from_iter(
            [Standing { comparison: None, ..*reference }].into_iter().chain(rivals.copied()),
        ))
    });
    match &Vec::from_iter(scenes)[..] {
        [] if standings.len() > 1 => {
            vec!["Each variant has a scene of its own, so none is compared with another.".into()]
        }
        [] => speed(standings),
        [only] => only.clone(),
        all => all.iter().take(MOST_NAMED).map(|sentences| sentences[0].clone()).collect(),
    }
}

fn speed(standings: &[Standing<'_>]) -> Vec<String> {
    let Some(baseline) = standings.iter().find(|row| row.comparison.is_none()) else {
        return Vec::new();
    };
    let (name, time) = (baseline.label(), figure(baseline.summary.frame_ms));
    let rivals = standings.iter().filter_map(|row| Some((row, row.comparison?)));
    let (faster, rest): (Vec<_>, Vec<_>) =
        rivals.partition(|(_, row)| row.verdict == Change::Faster);

    let mut sentences = match (faster.is_empty(), rest.is_empty()) {
        (true, true) => vec![format!(
            "{name} takes {time} ms a frame. There is no other variant to compare it with."
        )],
        (true, false) => vec![format!(
            "No variant was shown to be faster than {name}, which takes {time} ms a frame."
        )],
        (false, _) => gains(faster, &name, &time),
    };
    if rest.len() > MOST_NAMED {
        sentences.push(format!(
            "{} were not shown to be faster; the table has their verdicts.",
            counted(rest.len(), "variant")
        ));
    } else {
        sentences.extend(rest.iter().map(|(rival, row)| sentence(&rival.label(), row, &name)));
    }
    sentences
}

/// Leads with the best picture among the variants that cannot be told from the fastest.
fn gains(
    mut faster: Vec<(&Standing<'_>, &Comparison)>,
    baseline: &str,
    baseline_ms: &str,
) -> Vec<String> {
    let error = |row: &Standing<'_>| row.flip_covered().unwrap_or(f64::INFINITY);
    faster.sort_by(|(a, _), (b, _)| error(a).total_cmp(&error(b)));
    let reach = faster.iter().filter_map(|(_, row)| row.high).fold(f64::INFINITY, f64::min);
    let fastest: Vec<_> = faster.iter().filter(|(_, row)| row.low <= Some(reach)).collect();
    let (lead, row) = fastest[0];

    let mut sentences = vec![format!(
        "{} is {:.2} times as fast as {baseline}, at {} ms a frame against {baseline_ms}, with {}.",
        lead.label(),
        row.ratio.recip(),
        figure(lead.summary.frame_ms),
        image_error(lead),
    )];
    match &fastest[1..] {
        [] if faster.len() > 1 => sentences.push("It is the fastest variant.".into()),
        [] => {}
        ties => {
            let labels: Vec<_> = ties.iter().take(MOST_NAMED).map(|(tie, _)| tie.label()).collect();
            let more = if ties.len() > MOST_NAMED { " and others" } else { "" };
            sentences.push(format!("This run cannot tell its speed from that of {}{more}, whose image error is no lower.", labels.join(", ")));
        }
    }
    if let Some((closest, row)) = faster.first().filter(|(closest, _)| error(closest) < error(lead))
    {
        let (label, speed) = (closest.label(), row.ratio.recip());
        sentences.push(format!("{label} stays closer to the baseline's picture: it is {speed:.2} times as fast, with {}.", image_error(closest)));
    }
    sentences
}

fn image_error(row: &Standing<'_>) -> String {
    let sampled = row
        .quality
        .filter(|quality| quality.frames > 1)
        .map_or(String::new(), |quality| format!(" in {} frames of the path", quality.frames));
    match row.flip_covered() {
        None if row.quality.is_none() => "no pictures to compare".into(),
        None => "no instance in the picture".into(),
        _ if row.quality.is_some_and(|quality| quality.flip_mean == 0.0) => {
            format!("the same picture{sampled}")
        }
        Some(error) => format!("an image error (FLIP) of {} out of 1{sampled}", figure(error)),
    }
}

pub fn pacing(standings: &[Standing<'_>], refresh_hz: f64) -> String {
    let budget = format!(
        "the {} ms budget of a {} Hz display",
        figure(1000.0 / refresh_hz),
        figure(refresh_hz)
    );
    let fitting: Vec<_> =
        standings.iter().filter(|row| row.summary.within_budget >= FITS).collect();
    let share = percent(FITS);
    match fitting.as_slice() {
        [] => format!("No variant keeps {share} of its frames within {budget}."),
        all if all.len() == standings.len() => {
            format!(
                "Every variant fits {budget}, so a paced display would show no difference in frame rate."
            )
        }
        [only] => format!("Only {} keeps {share} of its frames within {budget}.", only.label()),
        some => format!(
            "{} of {} variants keep {share} of their frames within {budget}.",
            some.len(),
            standings.len()
        ),
    }
}
