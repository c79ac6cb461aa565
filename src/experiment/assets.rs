//! The files that an experiment names, and what its defaults need to know of them.

use std::fmt;

use serde::de::{Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::{ClipFacts, Travel};
use crate::error::Result;

/// The least and the greatest corner of a box.
pub type Extent = [[f64; 3]; 2];

/// The least and the greatest value in each column of a placement file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PlacementFacts {
    pub x: [f64; 2],
    pub z: [f64; 2],
    /// `None` if no row has one.
    pub y: Option<[f64; 2]>,
    /// Whether any row has no `y`.
    pub lacks_heights: bool,
}

/// Loads what an experiment names, which this module cannot. By default it opens nothing.
pub trait Assets {
    /// The box that the model stays in as it turns about its origin.
    fn model_extent(&mut self, _model: &ModelRef) -> Result<Extent> {
        Ok([[0.0; 3], [1.0; 3]])
    }

    /// Its darkest and its lightest pixel, from 0 to 1.
    fn heightmap_range(&mut self, _path: &str) -> Result<[f64; 2]> {
        Ok([0.0, 1.0])
    }

    fn ground_extent(&mut self, _path: &str) -> Result<Option<Extent>> {
        Ok(None)
    }

    fn placement_facts(&mut self, _path: &str) -> Result<Option<PlacementFacts>> {
        Ok(None)
    }

    fn clips(&mut self, _model: &ModelRef, _travel: Travel) -> Result<Option<Vec<ClipFacts>>> {
        Ok(None)
    }
}

/// It suits a resolved experiment, which has no default left to fit.
pub struct NoAssets;

impl Assets for NoAssets {}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Builtin {
    #[serde(rename = "builtin:conifer")]
    Conifer,
    #[serde(rename = "builtin:broadleaf")]
    Broadleaf,
    #[serde(rename = "builtin:grass")]
    Grass,
    #[serde(rename = "builtin:bot")]
    Bot,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum ModelRef {
    Builtin(Builtin),
    File(String),
}

impl ModelRef {
    /// Without the folders, which could say whose machine it was on.
    pub fn name(&self) -> String {
        self.to_string().rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
    }
}

impl fmt::Display for ModelRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl<'de> Deserialize<'de> for ModelRef {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        match text.to_lowercase().rsplit_once('.') {
            Some((_, "gltf" | "glb")) => Ok(Self::File(text)),
            Some(_) => Err(D::Error::custom(format!(
                "{text} is not glTF, expected a .gltf or .glb file; export it as one"
            ))),
            None => Builtin::deserialize(text.into_deserializer()).map(Self::Builtin),
        }
    }
}
