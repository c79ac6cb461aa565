//! What a coordinator and a worker say to each other: one JSON object a line. docs/workers.md has
//! the part of it that other engines speak.
//!
//! The worker speaks first, with a [`Greeting`]. Each request then gets one reply, but for
//! [`Request::Draw`], which gets [`Reply::Frames`] until all are drawn. [`Reply::Working`] may come
//! before any reply. Unknown fields are ignored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::Fault;
use crate::experiment::{Backend, ExperimentFile, Name};
use crate::record::{
    Activity, Adapter, AtlasEvidence, Build, Counts, CrowdEvidence, CullingEvidence, Raycast,
    Readings, Side, Tally,
};

pub const VERSION: u32 = 1;

/// All but `protocols` may be missing, so that a worker of any version can be told that it is one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Greeting {
    /// Every version of this protocol that the worker speaks.
    pub protocols: Vec<u32>,
    #[serde(default)]
    pub engine: String,
    #[serde(default)]
    pub version: String,
    pub commit: Option<String>,
    #[serde(default)]
    pub optimized: bool,
    /// The optional requests that it answers.
    #[serde(default)]
    pub capabilities: Vec<String>,
    /// What it cannot do, of `seek`, `bursts` and `capture`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
}

impl Greeting {
    pub fn offers(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|offered| offered == capability)
    }

    pub fn build(&self, side: Side, sha256: String) -> Build {
        let Self { engine, version, commit, optimized, .. } = self.clone();
        Build { side, engine, version, commit, optimized, sha256, planted: None }
    }
}

/// The capability of answering [`Request::Inspect`].
pub const INSPECT: &str = "inspect";
/// That of taking captures that lag, or have a swap planted.
pub const LAG: &str = "lag";
/// That of capturing a frame without its instances.
pub const BACKGROUND: &str = "background";
/// That of adding planted work.
pub const PLANT: &str = "plant";

/// What a worker is taken to do, unless it says that it lacks it.
pub const SEEK: &str = "seek";
pub const BURSTS: &str = "bursts";
pub const CAPTURE: &str = "capture";

/// The lines that another engine reads and writes.
pub fn schema() -> schemars::Schema {
    let mut generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let lines = [
        generator.subschema_for::<Greeting>(),
        generator.subschema_for::<Request>(),
        generator.subschema_for::<Reply>(),
    ];
    schemars::json_schema!({
        "$schema": generator.settings().meta_schema,
        "title": "One line of the harness worker protocol",
        "anyOf": lines,
        "definitions": generator.definitions(),
    })
}

/// What another engine is told of a variant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VariantSpec {
    pub name: Name,
    pub size: [u32; 2],
    /// The length of its timeline.
    pub frames: u32,
    pub params: serde_json::Value,
    /// The folder of an export, or `None` if the engine has a scene of its own.
    pub scene: Option<PathBuf>,
    #[serde(skip)]
    pub instances: u64,
    #[serde(skip)]
    pub atlas_bytes: u64,
}

impl VariantSpec {
    /// For an engine with a scene of its own.
    pub fn new(name: Name, size: [u32; 2], frames: u32, params: serde_json::Value) -> Self {
        Self { name, size, frames, params, scene: None, instances: 0, atlas_bytes: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Loaded {
    pub adapter: Adapter,
    /// Why it cannot draw some of the variants.
    #[serde(default)]
    pub unsupported: BTreeMap<Name, String>,
}

/// An adapter, and which one it is among those of the same backend and name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub adapter: Adapter,
    pub nth: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Request {
    #[schemars(skip)]
    Adapters,
    /// The worker resolves the user's file itself, so that builds with other keys can take part.
    #[schemars(skip)]
    Prepare {
        protocol: u32,
        device: Device,
        source: ExperimentFile,
        /// A folder where it may leave what it prepared, for the next worker of its side.
        #[serde(default)]
        cache: Option<PathBuf>,
        /// Those that will be asked for, if not all.
        #[serde(default)]
        variants: Option<Vec<Name>>,
    },
    /// Has another engine drop the variants that it had, and get ready to draw these.
    Load { protocol: u32, backend: Option<Backend>, variants: Vec<VariantSpec> },
    /// Times `count` frames of the timeline from `first` on, lapping it. If `planted` is set,
    /// each frame is made that share longer by busy work, which counts as its update.
    Draw { variant: Name, first: u32, count: u32, planted: Option<f64> },
    /// Writes a PNG file.
    Capture {
        variant: Name,
        #[serde(flatten)]
        capture: CaptureRequest,
        path: PathBuf,
    },
    /// The counts of every frame of the timeline.
    #[schemars(skip)]
    Count { variant: Name },
    /// The evidence for checks. Its pictures are written into `folder`.
    #[schemars(skip)]
    Inspect {
        variant: Name,
        folder: PathBuf,
        /// Without it, nothing is followed along the timeline.
        effort: Option<Effort>,
    },
}

/// What a capture shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CaptureRequest {
    pub frame: u32,
    pub instances: bool,
    /// Whether levels, fades and impostor views are those of the frame before.
    #[serde(default)]
    pub lags: bool,
    /// With it, everything is at full detail before this frame, and at its coarsest from it on.
    pub swap_at: Option<u32>,
}

impl CaptureRequest {
    pub fn of(frame: u32) -> Self {
        Self { frame, instances: true, lags: false, swap_at: None }
    }

    pub fn background(frame: u32) -> Self {
        Self { instances: false, ..Self::of(frame) }
    }
}

/// How much untimed drawing a task may do, in triangles. A pixel of the picture counts as one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effort(pub u64);

impl Effort {
    /// How many frames of that work it pays for, and two in any case.
    pub fn frames(self, triangles: u64, [width, height]: [u32; 2]) -> usize {
        (self.0 / (triangles + u64::from(width) * u64::from(height))).max(2) as usize
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Reply {
    #[schemars(skip)]
    Adapters {
        adapters: Vec<Adapter>,
    },
    #[schemars(skip)]
    Prepared(Prepared),
    Loaded(Loaded),
    Frames {
        frames: Vec<FrameTiming>,
    },
    Captured,
    /// It is not hanging.
    Working,
    #[schemars(skip)]
    Counted(Census),
    #[schemars(skip)]
    Inspected(Inspection),
    Failed {
        fault: Fault,
        message: String,
        help: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prepared {
    pub adapter: Adapter,
    pub variants: Vec<Name>,
    /// The SHA-256 of each file that it read.
    #[serde(default)]
    pub read: Vec<String>,
    #[serde(default)]
    pub notes: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FrameTiming {
    #[serde(flatten)]
    pub readings: Readings,
    #[schemars(skip)]
    pub activity: Option<Activity>,
    pub counts: Option<Counts>,
    pub scene_frame: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    pub instances: u64,
    pub atlas_bytes: u64,
    /// Empty if it does not count.
    pub timeline: Vec<Counts>,
    #[serde(default)]
    pub activity: Vec<Activity>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub tally: Option<Tally>,
    /// Paths are relative to the folder of the request.
    pub atlases: Vec<AtlasEvidence>,
    pub raycasts: Vec<Raycast>,
    pub culling: Option<CullingEvidence>,
    pub crowd: Option<CrowdEvidence>,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde::de::DeserializeOwned;

    use super::*;
    use crate::evidence::files::json_lines;
    use crate::metric::Metric;

    /// As the other end reads it from a newer build, which has added a field.
    fn received<T: Serialize + DeserializeOwned>(message: &T) -> T {
        let line = String::from_utf8(json_lines(&[message])).unwrap();
        assert_eq!(line.matches('\n').count(), 1);
        serde_json::from_str(&line.replacen('{', r#"{"new":[1],"#, 1)).unwrap()
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn every_message_is_one_line_that_arrives_as_it_was_sent(
            variant in "\\PC{1,64}".prop_filter_map("a name", |text| text.parse::<Name>().ok()),
            text in "(?s).*",
            [first, count] in any::<[u32; 2]>(),
            planted in prop::option::of(0.0..10.0),
            (frame_ns, gpu_ns) in any::<(u64, Option<u64>)>(),
        ) {
            let capture = Request::Capture { variant: variant.clone(), capture: CaptureRequest::of(first), path: text.clone().into() };
            for request in [capture, Request::Draw { variant, first, count, planted }] {
                prop_assert_eq!(&received(&request), &request);
            }
            let readings = Readings::of(Metric::Frame, frame_ns).with(Metric::Gpu, gpu_ns);
            let frame = FrameTiming { readings, scene_frame: count, counts: None, activity: None };
            for reply in [Reply::Frames { frames: vec![frame] }, Reply::Failed { fault: Fault::Input, message: text, help: None }] {
                prop_assert_eq!(&received(&reply), &reply);
            }
        }
    }
}
