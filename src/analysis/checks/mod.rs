//! Checks. Where a fault can be planted upstream of one, it is run on that too: its control.

mod budgets;
mod crowd;
mod drawing;
mod gate;
mod terrain;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use terrain::{OFF_THE_GROUND, residual_limit};

use super::{Pictures, Tables};
use crate::error::Result;
use crate::experiment::{Backend, Name, Settings};
use crate::record::{Arm, Observation, Purpose, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    GateCounts,
    GatePicture,
    GateTime,
    Timing,
    Budget,
    TerrainResidual,
    AtlasOrientation,
    CullingSafe,
    AnimationClock,
    LodStable,
    Popping,
    SameScene,
    Picture,
    TriangleCount,
    BackendsAgree,
    Repeatable,
}

/// From the most to the least alarming.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Fail,
    /// The control went unnoticed or the trials could not decide, so a pass would mean nothing.
    Uninformative,
    Pass,
    NotApplicable,
}

/// A row of `checks.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub check: Kind,
    pub backend: Backend,
    pub variant: Name,
    pub value: Option<f64>,
    pub limit: Option<f64>,
    /// The value with a fault planted, if one was.
    pub control: Option<f64>,
    pub status: Status,
    /// What the three numbers measure.
    pub metric: String,
    pub group: Option<Name>,
    pub note: Option<String>,
}

#[derive(Clone, Copy)]
enum Limit {
    AtMost(f64),
    AtLeast(f64),
}

impl Limit {
    fn value(self) -> f64 {
        let (Self::AtMost(limit) | Self::AtLeast(limit)) = self;
        limit
    }

    fn holds(self, value: f64) -> bool {
        match self {
            Self::AtMost(most) => value <= most,
            Self::AtLeast(least) => value >= least,
        }
    }
}

impl Check {
    /// A check that has nothing to say until it is [`Check::judged`].
    fn new(check: Kind, arm: &Arm, metric: &str) -> Self {
        Self {
            check,
            backend: arm.backend,
            variant: arm.variant.clone(),
            value: None,
            limit: None,
            control: None,
            status: Status::NotApplicable,
            metric: metric.to_owned(),
            group: None,
            note: None,
        }
    }

    fn judged(self, value: f64, limit: Limit) -> Self {
        let status = if limit.holds(value) { Status::Pass } else { Status::Fail };
        Self { value: Some(value), limit: Some(limit.value()), status, ..self }
    }

    /// `control` is the value with a fault planted. A pass counts only if that one would fail.
    fn controlled(self, value: f64, limit: Limit, control: Option<f64>) -> Self {
        let check = Self { control, ..self.judged(value, limit) };
        match check.status {
            Status::Pass if control.is_none_or(|control| limit.holds(control)) => {
                Self { status: Status::Uninformative, ..check }
            }
            _ => check,
        }
    }

    fn in_group(self, group: &Name) -> Self {
        Self { group: Some(group.clone()), ..self }
    }

    fn noting(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string()), ..self }
    }
}

/// What a check of one arm can draw on.
struct Subject<'a> {
    run: &'a Run,
    /// All but the checks.
    tables: &'a Tables,
    observation: &'a Observation,
    pictures: Pictures<'a>,
}

impl Subject<'_> {
    fn is_foreign(&self) -> bool {
        self.settings().is_some_and(|settings| settings.engine.foreign().is_some())
    }

    fn settings(&self) -> Option<&Settings> {
        Some(&self.run.experiment.variant(&self.observation.arm.variant)?.settings)
    }

    fn check(&self, kind: Kind, metric: &str) -> Check {
        Check::new(kind, &self.observation.arm, metric)
    }
}

pub fn run_all(run: &Run, tables: &Tables, pictures: Pictures<'_>) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    for observation in run.subjects() {
        let subject = Subject { run, tables, observation, pictures };
        match run.info.purpose {
            Purpose::Study => checks.extend(budgets::all(&subject)?),
            Purpose::Gate { .. } => {
                checks.extend([gate::all(&subject)?, budgets::all(&subject)?].concat())
            }
            Purpose::Calibration { .. } => checks.push(gate::timing_controls(&subject)),
        }
        let mut inward = terrain::residuals(&subject);
        inward.extend(drawing::atlas_orientation(&subject)?);
        inward.extend([crowd::culling_safe(&subject), crowd::lod_stable(&subject)]);
        inward.extend(crowd::animation_clock(&subject));
        inward.extend([drawing::popping(&subject), drawing::triangle_count(&subject)]);
        checks.extend(inward.into_iter().map(|check| {
            if subject.is_foreign() { check.noting("another engine drew it") } else { check }
        }));
        checks.extend(drawing::same_scene(&subject)?);
        checks.push(drawing::picture(&subject)?);
        checks.extend(drawing::backends_agree(&subject)?);
        checks.push(drawing::repeatable(&subject)?);
    }
    checks.sort_by_key(|check| check.check);
    Ok(checks)
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
