//! Every TOML sample in the manual is an experiment that draws.

use std::fs;
use std::path::Path;

use crate::lab::Lab;

#[test]
fn every_sample_without_files_of_its_own_previews() {
    let pages = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")).unwrap();
    let texts: Vec<_> =
        pages.filter_map(|page| fs::read_to_string(page.unwrap().path()).ok()).collect();
    let samples = texts
        .iter()
        .flat_map(|text| text.split("```toml\n").skip(1))
        .map(|rest| rest.split("```").next().unwrap());
    let samples: Vec<_> = samples.filter(|sample| !sample.contains(".glb")).collect();
    assert!(samples.len() >= 2);
    let lab = Lab::new();
    for sample in samples {
        lab.write("sample.toml", sample);
        lab.harness(&["preview", "sample.toml", "--set", "render.size=[64, 36]"], 0);
    }
}
