//! A chart, and what it is drawn from.

use super::canvas;
use crate::analysis::timings::Timings;
use crate::experiment::Backend;
use crate::record::{Adapter, Run};
use crate::report::overview::Standing;

pub struct Chart {
    pub file: String,
    /// `None` for a chart that holds for all.
    pub backend: Option<Backend>,
    pub title: String,
    /// How to read it.
    pub caption: &'static str,
    pub svg: String,
}

/// What the charts of one backend are drawn from.
pub(super) struct Data<'a> {
    pub run: &'a Run,
    pub adapter: &'a Adapter,
    pub standings: Vec<Standing<'a>>,
    pub timings: &'a Timings<'a>,
}

impl Data<'_> {
    pub fn labels(&self) -> Vec<String> {
        self.standings.iter().map(Standing::label).collect()
    }

    pub fn chart(
        &self,
        name: &str,
        title: &str,
        caption: &'static str,
        height: u32,
        draw: impl FnOnce(&canvas::Area<'_>) -> canvas::Drawn,
    ) -> Chart {
        let subtitle =
            format!("{}{}", self.adapter, if self.run.info.quick { "; a quick run" } else { "" });
        Chart {
            file: format!("{name}-{}.svg", self.adapter.backend),
            backend: Some(self.adapter.backend),
            title: title.to_owned(),
            caption,
            svg: canvas::svg(title, &subtitle, height, draw),
        }
    }
}
