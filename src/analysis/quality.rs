//! What each variant does to the picture.

use std::collections::BTreeMap;

use image::{GrayImage, RgbImage};
use serde::{Deserialize, Serialize};

use super::Pictures;
use super::design::Design;
use super::flip::{ErrorMap, Mask};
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

    pub fn of(run: &Run, arm: &Arm, pictures: Pictures<'_>) -> Result<Self> {
        let missing = || Error::evidence(format!("the run has no capture of {}", arm.label()));
        Self::load(&run.observation(arm).ok_or_else(missing)?.captures, pictures)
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
        let (map, flip_covered) =
            Shot::of(run, reference, pictures)?.error_of(&Shot::of(run, arm, pictures)?)?;
        rows.push(Quality {
            backend: arm.backend,
            variant: arm.variant.clone(),
            flip_mean: map.mean(),
            flip_covered,
            flip_p99: map.p99(),
            flip_worst_tile: map.worst_tile(),
            side: arm.side,
        });
        if arm != reference {
            maps.insert(arm.clone(), map.to_image());
        }
    }
    Ok((rows, maps))
}
