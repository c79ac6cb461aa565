//! Everything that is measured of a variant, as one table. Samples, summaries, comparisons,
//! margins, budgets, charts and CI formats all iterate it.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use Aggregation::{Once, Pictures, Samples, Timeline};
use Breakdown::{Animation, Levels, Passes, Stages};
use Statistic::{Max, Mean, P50, P95, P99};
use Unit::{Bytes, Count, Flip, Time};

macro_rules! metrics {
    ($($(#[$doc:meta])* $metric:ident => $row:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Metric { $($(#[$doc])* $metric),* }

        impl Metric {
            pub const ALL: &[Self] = &[$(Self::$metric),*];

            pub const fn row(self) -> &'static Row {
                match self { $(Self::$metric => const { &$row }),* }
            }
        }
    };
}

metrics! {
    /// The only one that every source has. Where there are stages, it is their sum.
    Frame => row("frame", Time, Samples).with(&[Mean, P50, P95, P99]).gated(0.02).budgeted(&[Mean, P99]),
    /// The CPU's scene work: animation, culling, level choice and sorting.
    Update => row("update", Time, Samples).gated_if_asked().part_of(Stages),
    /// Encoding, and `queue.submit`.
    Submit => row("submit", Time, Samples).gated_if_asked().part_of(Stages),
    /// The block until the GPU is done.
    Wait => row("wait", Time, Samples).gated_if_asked().part_of(Stages),
    /// Between the GPU's timestamps.
    Gpu => row("gpu", Time, Samples).labelled("GPU").gated_if_asked(),
    /// Clocks, root motion, tracks and the hierarchy.
    Animate => row("animate", Time, Samples).gated_if_asked().part_of(Animation),
    /// Making palettes, and uploading them.
    Skin => row("skin", Time, Samples).gated_if_asked().part_of(Animation),
    ShadowGpu => row("shadow_gpu", Time, Samples).labelled("shadows").part_of(Passes),
    SceneGpu => row("scene_gpu", Time, Samples).labelled("scene").part_of(Passes),
    PageFaults => row("page_faults", Count, Samples),
    Triangles => row("triangles", Count, Timeline).with(&[Mean, Max]).gated(0.0).budgeted(&[Max]),
    Draws => row("draws", Count, Timeline).with(&[Mean, Max]).gated(0.0).budgeted(&[Max]),
    /// Before mips.
    AtlasBytes => row("bytes", Bytes, Once).in_column("atlas_bytes").labelled("atlases").gated(0.0).budgeted(&[Mean]),
    Level0 => row("level_0", Count, Timeline).labelled("level 0").part_of(Levels),
    Level1 => row("level_1", Count, Timeline).labelled("level 1").part_of(Levels),
    Level2 => row("level_2", Count, Timeline).labelled("level 2").part_of(Levels),
    Level3 => row("level_3", Count, Timeline).labelled("level 3 and coarser").part_of(Levels),
    Culled => row("culled", Count, Timeline).part_of(Levels),
    Switches => row("switches", Count, Timeline),
    Joints => row("joints", Count, Timeline),
    Events => row("events", Count, Timeline),
    /// Its margin is not a share, but the error allowed between the two sides' pictures.
    ImageError => row("flip", Flip, Pictures).gated(0.005).budgeted(&[Mean]),
    Pop => row("pop", Flip, Pictures).budgeted(&[Max]),
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its key among the margins, and its name in `comparisons.csv` and `checks.csv`.
    pub name: &'static str,
    /// The stem of its columns in `summary.csv`.
    pub column: &'static str,
    /// In charts and tables.
    pub label: &'static str,
    pub unit: Unit,
    pub aggregation: Aggregation,
    /// Each is a column of `summary.csv`.
    pub statistics: &'static [Statistic],
    pub gating: Gating,
    /// Each is a key of `[budgets]`.
    pub budgets: &'static [Statistic],
    pub breakdown: Option<Breakdown>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Nanoseconds in samples, and milliseconds everywhere else.
    Time,
    Count,
    Bytes,
    /// From 0 to 1.
    Flip,
}

/// What a metric's statistics are taken over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregation {
    /// The recorded frames. It is noisy, so two arms are compared trial by trial.
    Samples,
    /// The frames of the timeline. It is exact.
    Timeline,
    /// Nothing: a variant has one value.
    Once,
    /// The pictures that were compared. It is in `quality.csv`.
    Pictures,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Statistic {
    Mean,
    P50,
    P95,
    P99,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gating {
    Never,
    /// If the file gives it a margin.
    IfAsked,
    /// With this margin, unless the file gives another.
    Always(f64),
}

/// Metrics that add up to a whole, and are stacked in one chart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    Stages,
    Passes,
    Animation,
    Levels,
}

const fn row(name: &'static str, unit: Unit, aggregation: Aggregation) -> Row {
    Row {
        name,
        column: name,
        label: name,
        unit,
        aggregation,
        statistics: &[Mean],
        gating: Gating::Never,
        budgets: &[],
        breakdown: None,
    }
}

impl Row {
    const fn in_column(self, column: &'static str) -> Self {
        Self { column, ..self }
    }

    const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    const fn with(self, statistics: &'static [Statistic]) -> Self {
        Self { statistics, ..self }
    }

    const fn gated(self, margin: f64) -> Self {
        Self { gating: Gating::Always(margin), ..self }
    }

    const fn gated_if_asked(self) -> Self {
        Self { gating: Gating::IfAsked, ..self }
    }

    const fn budgeted(self, budgets: &'static [Statistic]) -> Self {
        Self { budgets, ..self }
    }

    const fn part_of(self, breakdown: Breakdown) -> Self {
        Self { breakdown: Some(breakdown), ..self }
    }
}

impl Metric {
    pub fn matching(wanted: impl Fn(&Row) -> bool + Clone) -> impl Iterator<Item = Self> + Clone {
        Self::ALL.iter().copied().filter(move |metric| wanted(metric.row()))
    }

    /// Those that have a ratio and an interval in `comparisons.csv`.
    pub fn compared() -> impl Iterator<Item = Self> + Clone {
        Self::matching(|row| row.aggregation == Samples && row.gating != Gating::Never)
    }

    pub const fn figure(self, statistic: Statistic) -> Figure {
        Figure { metric: self, statistic }
    }

    pub fn figures(self) -> impl Iterator<Item = Figure> {
        self.row().statistics.iter().map(move |statistic| self.figure(*statistic))
    }
}

impl Breakdown {
    pub fn parts(self) -> impl Iterator<Item = Metric> + Clone {
        Metric::matching(move |row| row.breakdown == Some(self))
    }
}

/// One statistic of one metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Figure {
    pub metric: Metric,
    pub statistic: Statistic,
}

impl Figure {
    pub fn summarised() -> impl Iterator<Item = Self> {
        Metric::matching(|row| row.aggregation != Pictures).flat_map(Metric::figures)
    }

    pub fn budgeted() -> impl Iterator<Item = Self> {
        let budgets =
            |metric: Metric| metric.row().budgets.iter().map(move |of| metric.figure(*of));
        Metric::ALL.iter().copied().flat_map(budgets)
    }

    pub fn column(self) -> String {
        let row = self.metric.row();
        let unit = if row.unit == Time { "_ms" } else { "" };
        format!("{}{}{unit}", row.column, self.statistic.suffix())
    }

    pub fn budget_key(self) -> String {
        let row = self.metric.row();
        if row.unit == Time { self.column() } else { row.name.to_owned() }
    }

    /// Whether it is always a whole number, as a mean is not.
    pub fn is_whole(self) -> bool {
        let row = self.metric.row();
        matches!(row.unit, Count | Bytes) && (self.statistic == Max || row.aggregation == Once)
    }
}

impl Statistic {
    pub fn suffix(self) -> &'static str {
        match self {
            Mean => "",
            P50 => "_p50",
            P95 => "_p95",
            P99 => "_p99",
            Max => "_max",
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.row().name)
    }
}

impl Serialize for Metric {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Metric {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Self::matching(|row| row.name == name).next();
        found.ok_or_else(|| serde::de::Error::custom(format!("unknown metric `{name}`")))
    }
}
