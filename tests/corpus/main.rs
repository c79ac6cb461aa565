//! Tests against public data that is not part of this repository. `HARNESS_CORPUS` names its folder.

mod characters;
mod models;
mod noise;
mod series;

use std::path::PathBuf;

use harness::analysis::flip::ErrorMap;

fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("HARNESS_CORPUS").expect("HARNESS_CORPUS is set")).join(path)
}

/// The pair and the value are from the tests of gfx-rs/nv-flip-rs.
#[test]
#[ignore = "needs HARNESS_CORPUS"]
fn flip_gives_the_value_of_nvidia_s_tool() {
    let [reference, test] = ["flip/tree-ref.png", "flip/tree-test.png"]
        .map(|path| image::open(corpus(path)).unwrap().into_rgb8());
    let mean = ErrorMap::between(&reference, &test).unwrap().mean();
    assert!((mean - 0.133_285).abs() < 1e-4, "{mean}");
}
