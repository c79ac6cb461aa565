//! An experiment as its user gave it: a file and overrides.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::problem::Problem;
use super::{Assets, Experiment, resolve};
use crate::error::{Error, Fault, FileContext, Result};

const LARGEST_FILE: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExperimentFile {
    /// The file's name, for messages and as the default name of the experiment.
    pub label: String,
    pub text: String,
    /// What its paths are relative to.
    #[serde(default)]
    pub folder: PathBuf,
    /// `key=value` pairs, applied in order.
    pub overrides: Vec<String>,
}

impl ExperimentFile {
    pub fn new(label: &str, text: &str) -> Self {
        Self {
            label: label.to_owned(),
            text: text.to_owned(),
            folder: PathBuf::new(),
            overrides: Vec::new(),
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        if std::fs::metadata(path).reading(path, Fault::Input)?.len() > LARGEST_FILE {
            return Err(Error::input(format!("{} is over 4 MiB", path.display()))
                .with_help("an experiment is a short TOML file; is this the right one?"));
        }
        let text = String::from_utf8(std::fs::read(path).reading(path, Fault::Input)?)
            .reading(path, Fault::Input)
            .map_err(|error| error.with_help("TOML is UTF-8: save the file in that encoding"))?;
        Ok(Self {
            folder: path.parent().unwrap_or(path).to_owned(),
            ..Self::new(&path.display().to_string(), &text)
        })
    }

    pub fn resolve(&self, assets: &mut dyn Assets) -> Result<Experiment> {
        let mut parts = vec![(self.label.as_str(), self.text.clone())];
        for pair in &self.overrides {
            parts.push(("--set", as_toml(pair)?));
        }
        // Each part is parsed as if it came after those before it, so a span tells its part too.
        let mut starts = Vec::new();
        let mut padded = Vec::new();
        let mut length = 0;
        for (_, text) in &parts {
            starts.push(length);
            padded.push(" ".repeat(length) + text);
            length += text.len() + 1;
        }
        let stem = Path::new(&self.label).file_stem().unwrap_or_default().to_string_lossy();
        let layers = padded.iter().map(|text| Ok(DeTable::parse(text)?.into_inner()));
        let resolved = layers
            .collect::<Result<_, Problem>>()
            .and_then(|layers| resolve::experiment(layers, &stem, assets));
        resolved.map_err(|problem| {
            let mut error = Error::input(problem.message);
            error.help = problem.help;
            let Some(span) = problem.span else { return error };
            let part = starts.partition_point(|start| *start <= span.start) - 1;
            let (label, text) = &parts[part];
            error.pointing_at(label, text, span.start - starts[part]..span.end - starts[part])
        })
    }
}

/// Puts back the quotes that a shell takes from `groups."*".anchor="mesh"`.
fn as_toml(pair: &str) -> Result<String> {
    let Some((key, value)) = pair.split_once('=') else {
        return Err(Error::input(format!("`--set {pair}` has no value"))
            .with_help("write KEY=VALUE, as in `--set groups.trees.count=400`"));
    };
    let is_word = |text: &str| DeValue::parse(text).is_err() && !text.starts_with(['[', '{', '"']);
    let value = match value.trim() {
        word if is_word(word) => toml::Value::from(word).to_string(),
        value => value.to_owned(),
    };
    Ok(format!("{} = {value}", key.trim().replace("groups.*", "groups.\"*\"")))
}
