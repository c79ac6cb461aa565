//! What a check is, and how its rows are judged.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::analysis::{Pictures, Tables};
use crate::error::Result;
use crate::experiment::{Backend, Name, Settings};
use crate::record::{Observation, Run};

pub struct Kind {
    pub name: &'static str,
    /// What it shows, and its control if it has one.
    pub purpose: &'static str,
    /// Those of one arm.
    pub(super) rows: fn(&Context<'_>) -> Result<Vec<Check>>,
}

/// What a check of one arm can draw on.
pub(super) struct Context<'a> {
    pub kind: &'a Kind,
    pub run: &'a Run,
    pub settings: &'a Settings,
    /// All but the checks.
    pub tables: &'a Tables,
    pub observation: &'a Observation,
    pub pictures: Pictures<'a>,
}

impl Context<'_> {
    /// A row that has nothing to say until it is judged.
    pub fn row(&self, metric: impl ToString) -> Check {
        Check {
            check: self.kind.name.to_owned(),
            backend: self.observation.arm.backend,
            variant: self.observation.arm.variant.clone(),
            value: None,
            limit: None,
            control: None,
            status: Status::NotApplicable,
            metric: metric.to_string(),
            group: None,
            note: None,
        }
    }
}

/// A row of `checks.csv`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub check: String,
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

#[derive(Clone, Copy)]
pub(super) enum Limit {
    AtMost(f64),
    AtLeast(f64),
}

impl Limit {
    pub const ZERO: Self = Self::AtMost(0.0);

    fn holds(self, value: f64) -> bool {
        match self {
            Self::AtMost(most) => value <= most,
            Self::AtLeast(least) => value >= least,
        }
    }
}

impl Check {
    pub fn is(&self, kind: &Kind) -> bool {
        self.check == kind.name
    }

    /// Its metric, with its group if it has one.
    pub fn measured(&self) -> String {
        self.group
            .as_ref()
            .map_or(self.metric.clone(), |group| format!("{} of {group}", self.metric))
    }

    pub(super) fn judged(self, value: f64, limit: Limit) -> Self {
        let status = if limit.holds(value) { Status::Pass } else { Status::Fail };
        let (Limit::AtMost(limit) | Limit::AtLeast(limit)) = limit;
        Self { value: Some(value), limit: Some(limit), status, ..self }
    }

    /// `control` is the value with a fault planted. A pass counts only if that one would fail.
    pub(super) fn controlled(self, value: f64, limit: Limit, control: Option<f64>) -> Self {
        let check = Self { control, ..self.judged(value, limit) };
        match check.status {
            Status::Pass if control.is_none_or(|control| limit.holds(control)) => {
                check.uninformative()
            }
            _ => check,
        }
    }

    pub(super) fn uninformative(self) -> Self {
        Self { status: Status::Uninformative, ..self }
    }

    pub(super) fn in_group(self, group: &Name) -> Self {
        Self { group: Some(group.clone()), ..self }
    }

    pub(super) fn noting(self, note: impl ToString) -> Self {
        Self { note: Some(note.to_string()), ..self }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
