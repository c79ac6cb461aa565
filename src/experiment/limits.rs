//! The tables of an experiment file that say what is acceptable. Their keys come from the metrics.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::metric::{Figure, Gating, Metric};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// The share by which a figure may rise. A time with no margin is not gated.
    pub margin: Margins,
}

pub type Margins = Limits<Metric>;
/// Absolute limits on a variant.
pub type Budgets = Limits<Figure>;

/// What a table can set a limit on.
pub trait Key: Copy + Ord {
    const TABLE: &str;

    /// Each that there is, with its default.
    fn all() -> impl Iterator<Item = (Self, Option<f64>)>;

    fn name(self) -> String;
}

impl Key for Metric {
    const TABLE: &str = "Margins";

    fn all() -> impl Iterator<Item = (Self, Option<f64>)> {
        Self::ALL.iter().filter_map(|metric| match metric.row().gating {
            Gating::Never => None,
            Gating::IfAsked => Some((*metric, None)),
            Gating::Always(margin) => Some((*metric, Some(margin))),
        })
    }

    fn name(self) -> String {
        self.to_string()
    }
}

impl Key for Figure {
    const TABLE: &str = "Budgets";

    fn all() -> impl Iterator<Item = (Self, Option<f64>)> {
        Self::budgeted().map(|figure| (figure, None))
    }

    fn name(self) -> String {
        self.budget_key()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Limits<K>(BTreeMap<K, f64>);

impl<K: Key> Limits<K> {
    pub fn iter(&self) -> impl Iterator<Item = (K, f64)> {
        self.0.iter().map(|(key, limit)| (*key, *limit))
    }

    pub fn get(&self, key: K) -> Option<f64> {
        self.0.get(&key).copied()
    }
}

impl Margins {
    pub fn frame(&self) -> f64 {
        self.0[&Metric::Frame]
    }
}

impl Budgets {
    /// The limit on a metric that has one at most.
    pub fn on(&self, metric: Metric) -> Option<f64> {
        self.iter().find(|(figure, _)| figure.metric == metric).map(|(_, limit)| limit)
    }
}

impl<K: Key> Default for Limits<K> {
    fn default() -> Self {
        Self(K::all().filter_map(|(key, default)| Some((key, default?))).collect())
    }
}

impl<K: Key> Serialize for Limits<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = |limit: f64| match limit.fract() == 0.0 {
            true => toml::Value::Integer(limit as i64),
            false => toml::Value::Float(limit),
        };
        serializer.collect_map(self.iter().map(|(key, limit)| (key.name(), number(limit))))
    }
}

impl<'de, K: Key> Deserialize<'de> for Limits<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = BTreeMap::<Named<K>, f64>::deserialize(deserializer)?;
        let mut limits = Self::default();
        limits.0.extend(given.into_iter().map(|(Named(key), limit)| (key, limit)));
        Ok(limits)
    }
}

/// Reads a key by itself, so that an error points at it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Named<K>(K);

impl<'de, K: Key> Deserialize<'de> for Named<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        K::all().find(|(key, _)| key.name() == name).map(|(key, _)| Self(key)).ok_or_else(|| {
            let known = Vec::from_iter(K::all().map(|(key, _)| key.name())).join("`, `");
            D::Error::custom(format!("unknown field `{name}`, expected one of `{known}`"))
        })
    }
}

impl<K: Key> JsonSchema for Limits<K> {
    fn schema_name() -> Cow<'static, str> {
        K::TABLE.into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let keys = K::all().map(|(key, _)| (key.name(), serde_json::json!({ "type": "number" })));
        let properties = serde_json::Map::from_iter(keys);
        json_schema!({ "type": "object", "properties": properties, "additionalProperties": false })
    }
}
