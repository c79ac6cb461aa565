//! Scores a pair of pictures 120 times, as a path's frames are: `image_error REFERENCE TEST BACKGROUND`.

use std::time::Instant;

use harness::analysis::quality::Shot;

const FRAMES: u32 = 120;

fn main() {
    let picture =
        |at| image::open(std::env::args().nth(at).expect("three pictures")).unwrap().into_rgb8();
    let [reference, test] = [1, 2].map(|at| Shot { scene: picture(at), background: picture(3) });
    let started = Instant::now();
    let scores = Vec::from_iter((0..FRAMES).map(|frame| reference.score(&test, frame).unwrap().0));
    println!(
        "Image error: {:.1?} a pair, with a mean of {:.6}",
        started.elapsed() / FRAMES,
        scores[0].mean
    );
}
