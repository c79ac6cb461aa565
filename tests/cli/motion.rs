use crate::lab::{Lab, assert_has, shipped};

#[test]
fn full_detail_never_pops_and_a_switch_spikes_on_its_own_frame() {
    let lab = Lab::new();
    let dolly = "camera.keys=[{ time = 0, eye = [0, 4, 12] }, { time = 0.2, eye = [0, 4, 13.2] }]";
    let tree = "groups.trees={ count = 1, jitter = 0, lod.distances = [12.65] }";
    lab.harness(&["run", "small.toml", "--set", dolly, "--set", tree], 0);
    let [full, cards] = lab.table("quality.csv").try_into().unwrap();
    assert_eq!([&full["pop_max"], &full["flip_mean"], &cards["frames"]], ["0", "0", "12"]);

    let observed: Vec<serde_json::Value> =
        harness::evidence::files::read_lines(&lab.path(&lab.in_run("observations.jsonl.gz")))
            .unwrap();
    let pops = observed[1]["pops"]["frames"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(pops.iter().filter(|pop| pop[1] != 0.0).map(|pop| pop[0].as_u64().unwrap())),
        [7]
    );
    let errors = observed[1]["paths"][0]["frames"].as_array().unwrap();
    assert!(errors[6]["mean"] == 0.0 && errors[7]["mean"] != 0.0);
    assert_eq!(lab.statuses("popping"), "n/a pass");

    let clip =
        std::fs::File::open(lab.path(&lab.in_run(observed[1]["pops"]["clip"].as_str().unwrap())))
            .unwrap();
    let clip = png::Decoder::new(std::io::BufReader::new(clip)).read_info().unwrap();
    assert_eq!(clip.info().animation_control.unwrap().num_frames, 6);
    lab.harness(&["verify", "--replay"], 0);

    let thinned = lab.harness(
        &[
            "run",
            "small.toml",
            "--set",
            dolly,
            "--set",
            tree,
            "--set",
            "quality.every=7",
            "--set",
            "budgets.pop=0.001",
        ],
        1,
    );
    assert_has(&thinned, &["budget, cards on", "the worst in 12 of 12 frames"]);
    assert_eq!(lab.table("quality.csv")[1]["frames"], "2");
    lab.harness(
        &["run", "small.toml", "--set", dolly, "--set", tree, "--set", "quality.every=5"],
        0,
    );
    assert_eq!(lab.table("quality.csv")[1]["pop_max"], cards["pop_max"]);
}

#[test]
fn the_experiments_in_motion_pass_their_checks() {
    let brief = [
        "--quick",
        "--set",
        "render={ size = [160, 90], shadow_size = 256 }",
        "--set",
        "trials={ count = 1, frames = 1, warmup = 0 }",
        "--set",
        "quality.every=50",
    ];
    for (name, atlases, popping, culling) in [
        ("forest-orbit", 5, "n/a pass pass pass pass pass", 0),
        ("forest-transitions", 2, "n/a pass pass pass pass", 0),
        ("forest-best", 1, "n/a pass pass", 1),
        ("meadow", 2, "n/a pass pass pass pass", 5),
        ("forest-million", 2, "pass pass", 2),
    ] {
        let lab = Lab::new();
        let fewer = ["--set", "groups.trees={ count = 70000, spacing = 12 }"];
        let fewer = if name == "forest-million" { &fewer[..] } else { &[] };
        lab.harness(&[&["run", &shipped(name)], &brief[..], fewer].concat(), 0);
        assert_eq!(
            ["atlas-orientation", "popping", "culling-safe"].map(|check| lab.statuses(check)),
            [vec!["pass"; atlases].join(" "), popping.into(), vec!["pass"; culling].join(" ")],
            "{name}"
        );
    }
}
