//! What a run found about other engines.

use std::collections::BTreeMap;

use crate::analysis::Tables;
use crate::analysis::ranking::{Order, orders};
use crate::experiment::Backend;
use crate::record::{Arm, Run, Side};

pub fn sentences(run: &Run, tables: &Tables, backend: Backend) -> Vec<String> {
    let orders = orders(run, tables, backend);
    let mut sentences = if orders.len() > 1 { ranking(&orders) } else { Vec::new() };
    let mut remarks = BTreeMap::<_, Vec<&str>>::new();
    for casting in run.info.castings.iter().filter(|casting| casting.backend == backend) {
        let arm = Arm { backend, side: Side::Main, variant: casting.variant.clone() };
        let remark = match &casting.unsupported {
            Some(why) => format!("Unsupported here, since {why}"),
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
    let pairs = orders.iter().flat_map(|ours| orders.iter().map(move |theirs| (ours, theirs)));
    let reversal = { pairs }.find_map(|(ours, theirs)| {
        let (faster, slower) = ours.proven().into_iter().find(|(a, b)| theirs.proven().contains(&(b, a)))?;
        Some(format!("The variants do not rank the same in each engine: {faster} beats {slower} in {}, and loses to it in {}.", ours.engine, theirs.engine))
    });
    let verdict = reversal.unwrap_or_else(|| match orders.iter().all(|order| !order.proven().is_empty()) {
        true => "The variants rank the same in each engine, as far as their intervals tell them apart.".into(),
        false => "These trials are too few to say whether the variants rank the same in each engine.".into(),
    });
    let lists = orders.iter().map(|Order { engine, variants }| {
        format!(
            "In {engine}, from the fastest: {}.",
            Vec::from_iter(variants.iter().map(|(name, _)| name.as_str())).join(", ")
        )
    });
    [verdict].into_iter().chain(lists).collect()
}
