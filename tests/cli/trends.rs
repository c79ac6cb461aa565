use harness::evidence::{StoredRun, files, sha256_of_file};
use harness::metric::Metric;
use harness::record::{Readings, RunInfo, Sample};

use crate::lab::{Lab, assert_has};

/// Adds a copy of `original`'s raw files, as if run on `day` with every frame taking `ms`.
fn add_night(lab: &Lab, original: &StoredRun, day: u32, ms: u64, change: impl Fn(&mut RunInfo)) {
    let mut run = original.load().unwrap();
    run.info.id = format!("202702{day:02}T000000Z-00000000");
    change(&mut run.info);
    let folder = format!("results/small/{}", run.info.id);
    let seal = std::fs::read_to_string(original.folder.join("SHA256SUMS")).unwrap();
    let names: Vec<_> = seal.lines().map(|line| &line[66..]).collect();
    for name in &names {
        lab.write(&format!("{folder}/{name}"), files::read(&original.folder.join(name)).unwrap());
    }
    let samples = run
        .samples
        .into_iter()
        .map(|sample| Sample { readings: Readings::of(Metric::Frame, ms * 1_000_000), ..sample });
    let path = |name| lab.path(&format!("{folder}/{name}"));
    files::write_gzip(
        &path("samples.jsonl.gz"),
        files::json_lines(&Vec::from_iter(samples)).as_slice(),
    )
    .unwrap();
    files::write(&path("run.json"), files::pretty_json(&run.info)).unwrap();
    let sums = names
        .iter()
        .map(|name| format!("{}  {name}\n", sha256_of_file(&path(name)).unwrap().sha256));
    files::write(&path("SHA256SUMS"), sums.collect::<String>()).unwrap();
}

#[test]
fn the_index_marks_shifts_within_each_machine_s_own_history() {
    let source = Lab::with_run();
    let original = StoredRun::at(&source.path(&source.newest("results"))).unwrap();
    let lab = Lab::new();
    for night in 0..10 {
        add_night(&lab, &original, 1 + night * 2, if night < 6 { 20 } else { 25 }, |_| {});
        add_night(&lab, &original, 2 + night * 2, 50, |info| {
            info.machine.cpu = Some("Another CPU".into())
        });
    }
    for day in 21..26 {
        add_night(&lab, &original, day, 99, |info| info.quick = true);
    }
    add_night(&lab, &original, 27, 10, |info| info.backends[0].adapter.driver = "newer".into());
    lab.harness(&["report"], 0);

    let index = lab.read("charts/index.html");
    assert_eq!(index.matches("<img").count(), 3);
    assert_eq!(index.matches("<li>").count(), 4, "{index}");
    assert_has(
        &index,
        &[
            "full rose by 25%, from 20.0 to 25.0 ms: first in <a href=\"../charts/small/20270213T",
            "cards fell by 60%, from 25.0 to 10.0 ms",
        ],
    );
    lab.harness(&["verify"], 0);
}
