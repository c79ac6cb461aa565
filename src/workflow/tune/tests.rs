use super::*;
use crate::random_stream;
use crate::record::Activity;

#[test]
fn no_cell_is_finer_than_the_largest_card_needs() {
    let heights = Vec::from_iter((1..200).map(|distance| 0.5 / distance as f32));
    let name = "trees".parse().unwrap();
    let group = GroupFacts { name, own_levels: 3, is_crowd: false, heights, full_pixels: 720.0 };
    let mut random = random_stream(1, "cells");
    let mut pick = |count: usize| (random() * count as f64) as usize;
    let mut cells = std::collections::BTreeSet::new();
    for mut setting in group.seeds(false) {
        for _ in 0..100 {
            let table = group.table(&setting);
            if let Some(cell) = table["impostor"].get("cell").and_then(Value::as_integer) {
                let start = table["lod"]["heights"].as_array().unwrap().last().unwrap();
                let pixels = start.as_float().unwrap() * 720.0;
                assert!(cell == 16 || (cell as f64) < 2.0 * pixels, "{cell} for {pixels} pixels");
                cells.insert(cell);
            }
            setting = group.mutated(&setting, false, &mut pick);
        }
    }
    assert!(cells.contains(&16) && cells.contains(&64), "{cells:?}");
}

#[test]
fn popping_is_screened_where_the_rare_switches_are() {
    let mut activity = vec![Activity::default(); 600];
    activity[7].switches = 1;
    activity[9].switches = 2;
    let frames = screening::busiest_frames(&activity);
    assert!(frames.contains(&7) && frames.contains(&9) && frames.last() > Some(&400), "{frames:?}");
}
