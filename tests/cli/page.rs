//! The report in a real browser.

use std::process::Command;

use crate::lab::{Lab, ROOT, output_of};

#[test]
#[ignore = "needs Chromium"]
fn the_report_works_offline_in_narrow_and_wide_windows_with_2_variants_and_with_40() {
    let lab = Lab::with_run();
    let sweep =
        format!("variants.cards.sweep.'groups.trees.impostor.cell'={:?}", Vec::from_iter(16..55));
    let name = "name='<img src=x> & a name that is as long as the limit lets it become'";
    lab.harness(&["run", "small.toml", "--set", &sweep, "--set", name], 0);
    let script = format!("{ROOT}/engines/three/test/check-pages.mjs");
    let output = output_of(Command::new("node").arg(script).arg(lab.path("charts/index.html")), 0);
    assert!(output.contains("3 pages and 40 sliders"), "{output}");
}
