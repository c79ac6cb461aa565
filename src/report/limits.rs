//! What a run cannot show.

use super::numbers::counted;
use crate::analysis::Tables;
use crate::analysis::checks::{GATE_TIME, Status};
use crate::analysis::interval::Method;
use crate::record::{Observation, Run};

pub fn of(run: &Run, tables: &Tables) -> Vec<String> {
    let mut limits = Vec::new();
    let mut add = |applies: bool, text: &str| limits.extend(applies.then(|| text.to_owned()));
    add(
        tables.summary.iter().any(|row| row.software),
        "Speed on a GPU. A software adapter draws on the CPU, where triangles and pixels have other prices. \
         Counts and pictures carry over; times and their ratios may not.",
    );
    add(
        run.info.backends.len() > 1,
        "Which backend is faster. They ran one after the other, and drivers split the same work \
         differently between submit and wait.",
    );
    add(
        true,
        "A game's frame rate. Each frame is finished before the next begins, with no display, so CPU and GPU \
         never overlap. The paced frame rate is a model: each frame rounded up to whole refresh intervals.",
    );
    let moves = run.observations.iter().any(|observation| run.frames(&observation.arm) > 1);
    let is_thinned = run.subjects().any(|Observation { arm, .. }| {
        tables.quality_of(arm).is_some_and(|row| row.frames < run.frames(arm) as usize)
    });
    add(
        run.subjects().any(|observation| observation.captures.is_empty()),
        "What happens to the picture. There were no pictures of some variants.",
    );
    add(
        is_thinned,
        "Image error and popping between the frames that were compared. quality.every = 1 compares all.",
    );
    add(
        run.subjects().any(|observation| observation.pops.is_some()),
        "How a pop feels. The popping figure is our own, has not been validated on people, and misses shimmer and held poses.",
    );
    add(
        !moves,
        "Anything in motion. The camera stands still, so popping and shimmer are not measured.",
    );
    add(
        run.experiment.variants.iter().any(|variant| variant.settings.groups().next().is_some()),
        "The cost of richer shading. Only base colour is drawn, under one sun and a plain sky.",
    );
    add(
        tables.comparisons.iter().any(|row| row.method == Method::StudentT),
        "Intervals that withstand one odd trial. There were too few trials for the signed-rank method, so \
         they are Student's t, which assumes normal noise. The default trials are enough for it.",
    );
    add(
        run.info.backends.iter().any(|backend| backend.out_of_time),
        "What the remaining trials would have added. The run stopped at trials.max_seconds.",
    );
    let uninformative = tables.checks.iter().filter(|check| check.status == Status::Uninformative);
    let blind = uninformative.filter(|check| !check.is(&GATE_TIME)).count();
    add(
        blind > 0,
        &format!(
            "What {} would have caught: the planted fault went unnoticed.",
            counted(blind, "uninformative check")
        ),
    );
    limits
}
