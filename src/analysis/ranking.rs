//! Whether variants that sweep `engine` come in the same order in each engine.

use super::Tables;
use super::comparison::Comparison;
use crate::experiment::{Backend, Name};
use crate::metric::Metric;
use crate::record::Run;

/// One engine's variants, from the fastest.
pub struct Order<'a> {
    pub engine: &'a Name,
    pub variants: Vec<Ranked<'a>>,
}

pub struct Ranked<'a> {
    /// Of the variant that has the sweep.
    pub name: &'a Name,
    pub reference: &'a Name,
    /// The least and the most that its ratio can be.
    pub interval: [f64; 2],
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
        // Ratios against different references say nothing of each other.
        let reference = run.experiment.reference(&row.variant);
        let interval = match tables.comparison_of(&row.arm(), Metric::Frame) {
            Some(Comparison { low: Some(low), high: Some(high), .. }) => [*low, *high],
            None if *reference == row.variant => [1.0; 2],
            _ => [0.0, f64::INFINITY],
        };
        let entry = Ranked { name: &point.of, reference, interval };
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
            .filter(|(a, b)| a.reference == b.reference && a.interval[1] < b.interval[0])
            .map(|(a, b)| (a.name, b.name))
            .collect()
    }
}
