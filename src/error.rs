//! The one error type: whose fault it is, what happened, and what to do about it.

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use miette::{NamedSource, SourceSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Where the cause lies. It decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    /// Stored evidence is damaged.
    Evidence,
    /// A file or an argument that the user gave.
    Input,
    /// The adapter, a worker or the disk.
    Machine,
    /// The two sides of a gate cannot be compared.
    NoVerdict,
    Interrupted,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{message}")]
pub struct Error {
    pub fault: Fault,
    pub message: String,
    #[help]
    pub help: Option<String>,
    #[source_code]
    text: Option<Arc<NamedSource<String>>>,
    #[label("here")]
    span: Option<SourceSpan>,
}

impl Error {
    pub fn new(fault: Fault, message: impl Display) -> Self {
        Self { fault, message: message.to_string(), help: None, text: None, span: None }
    }

    pub fn input(message: impl Display) -> Self {
        Self::new(Fault::Input, message)
    }

    pub fn evidence(message: impl Display) -> Self {
        Self::new(Fault::Evidence, message)
    }

    pub fn machine(message: impl Display) -> Self {
        Self::new(Fault::Machine, message)
    }

    pub fn with_fault(self, fault: Fault) -> Self {
        Self { fault, ..self }
    }

    pub fn with_help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Points at `span` of a text that the user wrote.
    pub fn pointing_at(self, label: &str, text: &str, span: Range<usize>) -> Self {
        let text = Some(Arc::new(NamedSource::new(label, text.to_owned())));
        Self { text, span: Some(span.into()), ..self }
    }

    /// The text that the error points at.
    pub fn culprit(&self) -> Option<&str> {
        let span = self.span?;
        self.text.as_ref()?.inner().get(span.offset()..span.offset() + span.len())
    }
}

/// Names the file in the errors of libraries that do not.
pub(crate) trait FileContext<T> {
    fn reading(self, path: &Path, fault: Fault) -> Result<T>;
    fn writing(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> FileContext<T> for Result<T, E> {
    fn reading(self, path: &Path, fault: Fault) -> Result<T> {
        self.map_err(|cause| Error::new(fault, format!("cannot read {}: {cause}", path.display())))
    }

    fn writing(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::machine(format!("cannot write {}: {cause}", path.display())))
    }
}
