//! What is measured outside timed frames.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Activity, Arm, Counts};
use crate::experiment::Name;
use crate::metric::Metric;

/// A picture's path in the run folder. Identical pictures may share one.
pub type PicturePath = String;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub arm: Arm,
    pub instances: u64,
    pub atlas_bytes: u64,
    /// The counts of each frame of the timeline, if its source counts.
    pub timeline: Vec<Counts>,
    pub size: Option<[u32; 2]>,
    /// Of frame 0, and of the frames at the camera's keys, if its source captures.
    pub captures: Vec<Captures>,
    /// Frame 0 by another worker.
    pub repeats: Option<Captures>,
    pub tally: Option<Tally>,
    pub atlases: Vec<AtlasEvidence>,
    /// Indices into the run's raycasts, one for each group on terrain.
    pub raycasts: Vec<usize>,
    /// Of each frame of the timeline, if the worker tells.
    #[serde(default)]
    pub activity: Vec<Activity>,
    pub culling: Option<CullingEvidence>,
    pub crowd: Option<CrowdEvidence>,
    /// Where anything moves, one for each arm that it is compared with.
    #[serde(default)]
    pub paths: Vec<PathScores>,
    pub pops: Option<Pops>,
    /// If another engine drew our scene, frame 0 of the same variant by our renderer.
    pub ours: Option<Captures>,
    /// The same with the wrong levels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrong_levels: Option<Captures>,
}

/// The image error along the timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathScores {
    pub reference: Arm,
    pub frames: Vec<FrameScore>,
    pub worst: Pair,
}

/// One frame of an arm, and of its reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub frame: u32,
    pub scene: PicturePath,
    pub reference: PicturePath,
}

/// One frame's FLIP.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrameScore {
    pub frame: u32,
    pub mean: f64,
    /// Over the pixels that instances cover in either picture, if there are any.
    pub covered: Option<f64>,
    pub p99: f64,
    pub worst_tile: f64,
    /// How many pixels the arm's own instances cover.
    pub pixels: u64,
}

impl FrameScore {
    /// The index of the first that is most severe.
    pub fn worst(scores: &[Self]) -> usize {
        (0..scores.len())
            .rev()
            .max_by(|a, b| scores[*a].severity().total_cmp(&scores[*b].severity()))
            .unwrap_or(0)
    }

    /// The larger mean, so that neither the instances nor the ground can change unseen.
    pub fn severity(&self) -> f64 {
        self.mean.max(self.covered.unwrap_or(0.0))
    }
}

/// The FLIP of the worst tile, between a frame and the same with the choices of the frame before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pops {
    pub frames: Vec<(u32, f64)>,
    /// Frames between those, whose pops they would miss. They count for the worst alone.
    pub between: Vec<(u32, f64)>,
    /// An animated PNG around the worst, if any is over 0.
    pub clip: Option<PicturePath>,
    /// At full detail, on the frames around a forced swap, and on that frame itself.
    pub swap: Option<Planted<f64>>,
}

impl Observation {
    pub fn path(&self, reference: &Arm) -> Option<&PathScores> {
        self.paths.iter().find(|path| path.reference == *reference && !path.frames.is_empty())
    }

    /// Its `index`th capture. A still scene's one stands for all.
    pub fn capture(&self, index: usize) -> Option<&Captures> {
        self.captures.get(index.checked_rem(self.captures.len())?)
    }

    /// The values of a metric that is exact: one for each frame of the timeline, or one in all.
    pub fn values(&self, metric: Metric) -> Vec<f64> {
        let counts = self.timeline.iter().filter_map(|frame| frame.get(metric));
        let activity = self.activity.iter().filter_map(|frame| frame.get(metric));
        let once = (metric == Metric::AtlasBytes).then_some(self.atlas_bytes as f64);
        counts.chain(activity).chain(once).collect()
    }
}

impl Pops {
    pub fn worst(&self) -> Option<(u32, f64)> {
        self.frames.iter().chain(&self.between).copied().max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// A figure, and the same with a fault planted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planted<T> {
    pub value: T,
    pub control: T,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CullingEvidence {
    /// Those that differ with culling off, over all frames that were drawn both ways.
    pub pixels: Planted<u64>,
    pub frames: u32,
    /// How many frames of the timeline cull anything.
    pub frames_culled: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CrowdEvidence {
    pub drift: Planted<Drift>,
    pub flickers: Planted<u64>,
    /// `None` if no joint is ever in the picture.
    pub joint_error: Option<JointError>,
    /// How often each happens over the timeline.
    pub events: BTreeMap<String, u64>,
}

/// How far a crowd gets from the same at full rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// The most that any clock, and any body's place, is off.
    pub seconds: f64,
    pub distance: f64,
    /// How many came in another frame, or not at all.
    pub events: u64,
}

/// In pixels.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct JointError {
    pub mean: f64,
    pub max: f64,
}

/// A frame with and without its instances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Captures {
    pub frame: u32,
    pub scene: PicturePath,
    pub background: PicturePath,
}

/// Frame 0's triangles, by our count and by the driver's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub submitted: u64,
    pub driver: u64,
    pub driver_with_one_dropped: Option<u64>,
}

/// A group's atlas, and close-ups from the direction of one of its views.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AtlasEvidence {
    pub group: Name,
    pub atlas: PicturePath,
    pub background: PicturePath,
    pub mesh: PicturePath,
    pub card: PicturePath,
    pub flipped_card: PicturePath,
}

impl AtlasEvidence {
    pub fn pictures_mut(&mut self) -> [&mut PicturePath; 4] {
        [&mut self.background, &mut self.mesh, &mut self.card, &mut self.flipped_card]
    }
}

/// How far one group's instances are from the ground below them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Raycast {
    pub group: Name,
    pub model_height: f64,
    pub instances: u64,
    /// Instances with no ground above or below them.
    pub misses: u64,
    pub placed: Residuals,
    /// With every instance at the height of the ground under the group's centre.
    pub control: Residuals,
    /// What the places in `worst` are measured from, in the experiment's coordinates.
    #[serde(default)]
    pub origin: [f64; 3],
    /// The largest residuals, largest first.
    pub worst: Vec<Residual>,
}

/// Absolute residuals, over every instance whose ray hit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Residuals {
    pub max: f64,
    pub rms: f64,
    /// Counts in equal bins from 0 to `max`.
    pub histogram: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Residual {
    pub position: [f32; 3],
    pub ground_y: f32,
    pub residual: f32,
    pub control: f32,
}
