//! What each variant does to the picture.

use std::collections::BTreeMap;

use image::{GrayImage, RgbImage};
use serde::{Deserialize, Serialize};

use super::Pictures;
use super::design::Design;
use super::flip::{ErrorMap, Mask};
use super::stats::mean;
use crate::error::{Error, Result};
use crate::experiment::{Backend, Name};
use crate::record::{Arm, Captures, Run, Side};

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
    /// Which of them is worst, from 0.
    pub worst_capture: usize,
    /// How far the joints in the picture are from where every track at full rate puts them.
    pub joint_error_px: Option<f64>,
    pub joint_error_max_px: Option<f64>,
}

/// A capture, and the same frame without its instances.
pub struct Shot {
    pub scene: RgbImage,
    pub background: RgbImage,
}

impl Shot {
    pub fn load(captures: &Captures, pictures: Pictures<'_>) -> Result<Self> {
        Ok(Self { scene: pictures(&captures.scene)?, background: pictures(&captures.background)? })
    }

    /// The error of `test`, and its mean over the pixels that instances cover in either shot.
    pub fn error_of(&self, test: &Self) -> Result<(ErrorMap, Option<f64>)> {
        let [ours, theirs] = [self, test]
            .map(|shot| Mask::of_differences(&shot.scene, &shot.background, &self.scene));
        let map = ErrorMap::between(&self.scene, &test.scene)?;
        let covered = map.mean_within(&ours.union(&theirs));
        Ok((map, covered))
    }
}

/// The error of an arm against a reference, over all its captures.
pub struct Score {
    pub quality: Quality,
    /// Of the worst frame.
    pub map: ErrorMap,
    /// The largest mean of any frame, over all of it or where instances are.
    pub worst_mean: f64,
}

pub fn score(run: &Run, arm: &Arm, reference: &Arm, pictures: Pictures<'_>) -> Result<Score> {
    let observed = |arm: &Arm| {
        run.observation(arm)
            .ok_or_else(|| Error::evidence(format!("the run has no capture of {}", arm.label())))
    };
    let (ours, theirs) = (observed(arm)?, observed(reference)?);
    let frames = (0..ours.captures.len().max(theirs.captures.len())).map(|index| {
        let (map, covered) = Shot::load(theirs.capture(index), pictures)?
            .error_of(&Shot::load(ours.capture(index), pictures)?)?;
        Ok((map.mean().max(covered.unwrap_or(0.0)), map, covered))
    });
    let mut frames = frames.collect::<Result<Vec<_>>>()?;
    let worst = (0..frames.len())
        .rev()
        .max_by(|a, b| frames[*a].0.total_cmp(&frames[*b].0))
        .expect("checked on loading");
    let maps = || frames.iter().map(|(_, map, _)| map);
    let joint_error = ours.crowd.as_ref().and_then(|crowd| crowd.joint_error);
    let quality = Quality {
        backend: arm.backend,
        variant: arm.variant.clone(),
        flip_mean: mean(maps().map(ErrorMap::mean)).expect("checked on loading"),
        flip_covered: mean(frames.iter().filter_map(|(_, _, covered)| *covered)),
        flip_p99: maps().map(ErrorMap::p99).fold(0.0, f64::max),
        flip_worst_tile: maps().map(ErrorMap::worst_tile).fold(0.0, f64::max),
        side: arm.side,
        frames: frames.len(),
        worst_capture: worst,
        joint_error_px: joint_error.map(|error| error.mean),
        joint_error_max_px: joint_error.map(|error| error.max),
    };
    let (worst_mean, map, _) = frames.swap_remove(worst);
    Ok(Score { quality, map, worst_mean })
}

/// A row for each arm that is compared or compared with, and the error maps of the former.
pub fn measure(
    run: &Run,
    pictures: Pictures<'_>,
) -> Result<(Vec<Quality>, BTreeMap<Arm, GrayImage>)> {
    let pairs = run.info.adapters().flat_map(|adapter| Design::of(run).pairs(adapter.backend));
    let references: BTreeMap<Arm, Arm> = pairs.collect();
    let mut rows = Vec::new();
    let mut maps = BTreeMap::new();
    for arm in run.observations.iter().map(|observation| &observation.arm) {
        let Some(reference) =
            references.get(arm).or_else(|| references.values().find(|other| *other == arm))
        else {
            continue;
        };
        let Score { quality, map, .. } = score(run, arm, reference, pictures)?;
        rows.push(quality);
        if arm != reference {
            maps.insert(arm.clone(), map.to_image());
        }
    }
    Ok((rows, maps))
}
