//! What each variant does to the picture.

use std::collections::BTreeMap;

use image::{GrayImage, Rgb, RgbImage};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Pictures;
use super::design::Design;
use super::flip::{ErrorMap, Mask};
use super::stats::{mean, quantile, sorted};
use crate::error::{Error, Result};
use crate::experiment::{Backend, Name};
use crate::record::{Arm, Captures, FrameScore, Observation, Pair, PathScores, Pops, Run, Side};

/// A row of `quality.csv`: FLIP against the arm that its time is compared with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    pub backend: Backend,
    pub variant: Name,
    pub flip_mean: f64,
    /// Over the pixels that instances cover in either picture, so that empty sky earns nothing.
    pub flip_covered: Option<f64>,
    pub flip_p99: f64,
    pub flip_worst_tile: f64,
    pub side: Side,
    /// How many frames were compared. The means are over all, and the other two are the worst.
    pub frames: usize,
    /// Which of its captures is worst, from 0, if it has no scores along a path.
    pub worst_capture: usize,
    /// How far the joints in the picture are from where every track at full rate puts them.
    pub joint_error_px: Option<f64>,
    pub joint_error_max_px: Option<f64>,
    pub pop_p95: Option<f64>,
    pub pop_max: Option<f64>,
    pub worst_frame: Option<u32>,
    pub sweep: Option<String>,
    /// Whether no variant of the same scene beats it in time, error, popping and memory at once.
    pub pareto: Option<bool>,
    pub engine: Option<Name>,
}

/// A capture, and the same frame without its instances.
pub struct Shot {
    pub scene: RgbImage,
    pub background: RgbImage,
}

impl Shot {
    /// Fills the background of an engine that cannot draw one. No picture is likely to have this
    /// colour, so all of it counts as covered.
    pub const NO_BACKGROUND: Rgb<u8> = Rgb([253, 1, 254]);

    pub fn drawn_background(&self) -> Option<&RgbImage> {
        Some(&self.background).filter(|picture| picture[(0, 0)] != Self::NO_BACKGROUND)
    }

    pub fn load(captures: &Captures, pictures: Pictures<'_>) -> Result<Self> {
        Ok(Self { scene: pictures(&captures.scene)?, background: pictures(&captures.background)? })
    }

    /// The error of `test` in the frame of that number.
    pub fn score(&self, test: &Self, frame: u32) -> Result<(FrameScore, ErrorMap)> {
        let [ours, theirs] = [self, test]
            .map(|shot| Mask::of_differences(&shot.scene, &shot.background, &self.scene));
        let map = ErrorMap::between(&self.scene, &test.scene)?;
        let score = FrameScore {
            frame,
            mean: map.mean(),
            covered: map.mean_within(&ours.union(&theirs)),
            p99: map.p99(),
            worst_tile: map.worst_tile().0,
            pixels: theirs.count() as u64,
        };
        Ok((score, map))
    }
}

/// The error of an arm against a reference, over all frames that were compared.
pub struct Score {
    pub quality: Quality,
    /// Of the worst frame.
    pub map: ErrorMap,
    pub severity: f64,
}

/// The pictures of the frame that `row` found worst.
pub fn worst_pair(run: &Run, arm: &Arm, reference: &Arm, worst_capture: usize) -> Option<Pair> {
    let (ours, theirs) = (run.observation(arm)?, run.observation(reference)?);
    let Captures { frame, scene, .. } = ours.capture(worst_capture)?.clone();
    let captured = Pair { frame, scene, reference: theirs.capture(worst_capture)?.scene.clone() };
    Some(ours.path(reference).map_or(captured, |path| path.worst.clone()))
}

/// From the scores along the path if the run has them, and else from its captures. `None` if
/// either arm has no pictures.
pub fn score(
    run: &Run,
    arm: &Arm,
    reference: &Arm,
    pictures: Pictures<'_>,
) -> Result<Option<Score>> {
    let observed = |arm: &Arm| {
        run.observation(arm)
            .ok_or_else(|| Error::evidence(format!("the run has no record of {}", arm.label())))
    };
    let (ours, theirs) = (observed(arm)?, observed(reference)?);
    if ours.captures.is_empty() || theirs.captures.is_empty() {
        return Ok(None);
    }
    let (frames, map, worst_capture) = match ours.path(reference) {
        Some(PathScores { frames, worst, .. }) => (
            frames.clone(),
            ErrorMap::between(&pictures(&worst.reference)?, &pictures(&worst.scene)?)?,
            0,
        ),
        None => {
            let indices = 0..ours.captures.len().max(theirs.captures.len());
            let pairs = indices.filter_map(|index| theirs.capture(index).zip(ours.capture(index)));
            let frames = pairs.map(|(reference, test)| {
                Shot::load(reference, pictures)?.score(&Shot::load(test, pictures)?, test.frame)
            });
            let (frames, mut maps): (Vec<FrameScore>, Vec<_>) = frames.collect::<Result<_>>()?;
            let worst = FrameScore::worst(&frames);
            (frames, maps.swap_remove(worst), worst)
        }
    };
    let worst = frames[FrameScore::worst(&frames)];
    let highest = |figure: fn(&FrameScore) -> f64| frames.iter().map(figure).fold(0.0, f64::max);
    let joint_error = ours.crowd.as_ref().and_then(|crowd| crowd.joint_error);
    let pops = sorted(ours.pops.iter().flat_map(|pops| &pops.frames).map(|(_, pop)| *pop));
    let quality = Quality {
        backend: arm.backend,
        variant: arm.variant.clone(),
        flip_mean: mean(frames.iter().map(|score| score.mean)).unwrap_or_default(),
        flip_covered: mean(frames.iter().filter_map(|score| score.covered)),
        flip_p99: highest(|score| score.p99),
        flip_worst_tile: highest(|score| score.worst_tile),
        side: arm.side,
        frames: frames.len(),
        worst_capture,
        joint_error_px: joint_error.map(|error| error.mean),
        joint_error_max_px: joint_error.map(|error| error.max),
        pop_p95: pops.last().map(|_| quantile(&pops, 0.95)),
        pop_max: ours.pops.as_ref().and_then(Pops::worst).map(|(_, pop)| pop),
        worst_frame: Some(worst.frame),
        sweep: run.experiment.sweep_of(&arm.variant),
        pareto: None,
        engine: run.experiment.engine_of(&arm.variant),
    };
    Ok(Some(Score { quality, map, severity: worst.severity() }))
}

/// A row for each arm that has pictures, and the error maps of those that are compared with another.
pub fn measure(
    run: &Run,
    pictures: Pictures<'_>,
) -> Result<(Vec<Quality>, BTreeMap<Arm, GrayImage>)> {
    let scores = run.observations.par_iter().map(|Observation { arm, .. }| {
        let reference = Design::of(run).reference(arm);
        let score = score(run, arm, reference.as_ref().unwrap_or(arm), pictures)?;
        Ok(score
            .map(|score| (score.quality, reference.map(|_| (arm.clone(), score.map.to_image())))))
    });
    let scores = scores.collect::<Result<Vec<_>>>()?;
    let (rows, maps): (Vec<_>, Vec<_>) = scores.into_iter().flatten().unzip();
    Ok((rows, maps.into_iter().flatten().collect()))
}
