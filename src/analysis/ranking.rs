//! Whether variants that sweep `engine` come in the same order in each engine.

use super::Tables;
use super::comparison::Comparison;
use super::timings::Metric;
use crate::experiment::{Backend, Name};
use crate::record::Run;

/// One engine's variants, from the fastest.
pub struct Order<'a> {
    pub engine: &'a Name,
    /// The variant that has the sweep, and the least and the most that its ratio can be.
    pub variants: Vec<(&'a Name, [f64; 2])>,
}

/// Of the engines that share the backend's driver.
pub fn orders<'a>(run: &'a Run, tables: &Tables, backend: Backend) -> Vec<Order<'a>> {
    let mut orders: Vec<Order<'a>> = Vec::new();
    let mut rows: Vec<_> = tables
        .summary
        .iter()
        .filter(|row| row.backend == backend && run.shares_driver(&row.arm()))
        .collect();
    rows.sort_by(|a, b| a.frame_ms.total_cmp(&b.frame_ms));
    for row in rows {
        let Some(variant) = run.experiment.variant(&row.variant) else { continue };
        let Some(point) = variant.point.as_ref().filter(|point| point.values.keys().eq(["engine"]))
        else {
            continue;
        };
        let interval =
            |row: &Comparison| [row.low.unwrap_or(0.0), row.high.unwrap_or(f64::INFINITY)];
        let entry =
            (&point.of, tables.comparison_of(&row.arm(), Metric::Frame).map_or([1.0; 2], interval));
        let engine = &variant.settings.engine.0;
        match orders.iter_mut().find(|order| order.engine == engine) {
            Some(order) => order.variants.push(entry),
            None => orders.push(Order { engine, variants: vec![entry] }),
        }
    }
    orders.sort_by_key(|order| order.engine);
    orders
}

impl<'a> Order<'a> {
    /// The pairs of a faster and a slower variant whose intervals are apart.
    pub fn proven(&self) -> Vec<(&'a Name, &'a Name)> {
        let pairs = self.variants.iter().flat_map(|a| self.variants.iter().map(move |b| (a, b)));
        pairs
            .filter(|((_, [_, high]), (_, [low, _]))| high < low)
            .map(|(a, b)| (a.0, b.0))
            .collect()
    }
}
