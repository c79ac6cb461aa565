//! What is wrong with an experiment file, in words for the person who wrote it.

use std::ops::Range;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::DeValue;

use super::settings::EXPERIMENT_KEYS;

/// Serde's names for types, and ours.
const PLAIN_WORDS: [(&str, &str); 9] = [
    ("expected u32", "expected a whole number from 0 up"),
    ("expected u64", "expected a whole number from 0 up"),
    ("expected f64", "expected a number"),
    ("expected a boolean", "expected true or false"),
    ("expected a sequence", "expected a list in [brackets]"),
    ("expected a map", "expected a table"),
    ("expected a string", "expected text in \"quotes\""),
    ("wanted string or table", "invalid type, expected a word in \"quotes\""),
    ("missing field", "missing key"),
];

#[derive(Debug)]
pub struct Problem {
    pub span: Option<Range<usize>>,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    pub fn new(span: Option<Range<usize>>, message: impl ToString, help: impl ToString) -> Self {
        Self { span, message: message.to_string(), help: Some(help.to_string()) }
    }

    /// `word` is not one of the `known` ones of its `kind`.
    pub fn unknown(span: Option<Range<usize>>, kind: &str, word: &str, known: &[&str]) -> Self {
        let typed = word.to_lowercase();
        let likeness = |name: &&str| {
            let is_part = name.contains(&typed) || typed.contains(name);
            strsim::normalized_damerau_levenshtein(&typed, name) + if is_part { 0.4 } else { 0.0 }
        };
        let closest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let guess = closest
            .filter(|name| likeness(name) >= 0.6)
            .map_or(String::new(), |name| format!("did you mean `{name}`? "));
        let help = match known {
            [] => format!("no {kind} is defined"),
            _ => format!("{guess}The choices here are: {}", known.join(", ")),
        };
        Self::new(span, format!("unknown {kind} `{word}`"), help)
    }
}

pub fn read<T: DeserializeOwned>(value: Spanned<DeValue<'_>>) -> Result<T, Problem> {
    let span = value.span();
    T::deserialize(value.into_deserializer()).map_err(|error| {
        let problem = Problem::from(error);
        Problem { span: problem.span.or(Some(span)), ..problem }
    })
}

impl From<toml::de::Error> for Problem {
    fn from(error: toml::de::Error) -> Self {
        let (span, text) = (error.span(), error.message());
        for (prefix, kind) in [("unknown field `", "key"), ("unknown variant `", "value")] {
            let parts = text.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected "));
            if let Some((word, list)) = parts {
                let mut known: Vec<_> = list.split('`').skip(1).step_by(2).collect();
                if known.contains(&"groups") {
                    known.extend(EXPERIMENT_KEYS);
                }
                return Self::unknown(span, kind, word, &known);
            }
        }
        let mut text = PLAIN_WORDS
            .iter()
            .fold(text.to_owned(), |text, (theirs, ours)| text.replace(theirs, ours));
        if let Some(at) = text.find("expected struct ") {
            text.replace_range(at.., "expected a table");
        }
        match text.rsplit_once(", expected ") {
            Some((found, wanted)) => Self::new(span, found, format!("expected {wanted}")),
            None => Self { span, message: text, help: None },
        }
    }
}
