//! What a run found about other engines.

use std::collections::BTreeMap;

use crate::analysis::Tables;
use crate::analysis::ranking::{Order, orders};
use crate::experiment::Backend;
use crate::record::{Arm, Run, Side};

const SAME: &str =
    "The variants rank the same in each engine, as far as their intervals tell them apart.";
const UNKNOWN: &str = "This run cannot say whether the variants rank the same in each engine.";

pub fn sentences(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let orders = orders(run, tables, backend);
    let mut sentences = if orders.len() > 1 { ranking(&orders) } else { Vec::new() };
    let mut remarks = BTreeMap::<_, Vec<&str>>::new();
    for casting in run.info.castings.iter().filter(|casting| casting.backend == backend) {
        let arm = Arm { backend, side: Side::Main, variant: casting.variant.clone() };
        let remark = match &casting.unsupported {
            Some(why) => format!("Unsupported here ({why})"),
            None if run.shares_driver(&arm) => continue,
            None => format!("Drawn by {}, and not ranked with other drivers", casting.adapter),
        };
        remarks.entry(remark).or_default().push(casting.variant.as_str());
    }
    sentences
        .extend(remarks.iter().map(|(remark, names)| format!("{remark}: {}.", names.join(", "))));
    sentences
}

fn ranking(orders: &[Order<'_>]) -> Vec<String> {
    let (first, proven) = (&orders[0], Vec::from_iter(orders.iter().map(Order::proven)));
    let claims = orders
        .iter()
        .zip(&proven)
        .flat_map(|(order, pairs)| pairs.iter().map(|pair| (order.engine, *pair)));
    let reversal = claims.clone().find_map(|(here, (faster, slower))| {
        let (there, _) = claims.clone().find(|(_, pair)| *pair == (slower, faster))?;
        Some(format!("{faster} beats {slower} in {here}, and loses to it in {there}"))
    });
    let is_shared = first.proven().iter().any(|pair| proven.iter().all(|own| own.contains(pair)));
    let verdict = match reversal {
        Some(case) => format!("The variants do not rank the same in each engine: {case}."),
        None if is_shared => SAME.into(),
        None => UNKNOWN.into(),
    };
    let lists = orders.iter().map(|Order { engine, variants }| {
        format!(
            "In {engine}, from the fastest: {}.",
            Vec::from_iter(variants.iter().map(|variant| variant.name.as_str())).join(", ")
        )
    });
    [verdict].into_iter().chain(lists).collect()
}
