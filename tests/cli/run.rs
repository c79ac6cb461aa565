use crate::lab::{FOREST, Lab, SMALL, assert_has};

#[test]
fn the_forest_has_the_study_s_counts_and_passes_its_checks_on_every_backend() {
    let lab = Lab::new();
    let output = lab.harness(&["run", FOREST, "--quick", "--set", "trials.frames=2"], 0);
    assert_has(&output, &["1,032,193", "quick run", "report.html"]);
    let info = lab.info();

    let summary = lab.table("summary.csv");
    assert_eq!(summary.len(), 4 * lab.backends());
    for rows in summary.chunks(4) {
        let column = |name: &str| rows.iter().map(|row| row[name].as_str()).collect::<Vec<_>>();
        assert_eq!(column("triangles"), ["1032193", "193921", "96247", "96247"]);
        assert_eq!(column("atlas_bytes"), ["0", "0", "524288", "1048576"]);
        assert_eq!(column("frames"), ["6"; 4]);
    }
    let passes = |rows: usize| vec!["pass"; rows].join(" ");
    let adapters = info["backends"].as_array().unwrap().iter().map(|backend| &backend["adapter"]);
    let counting = adapters.filter(|adapter| adapter["pipeline_statistics"] == true).count();
    let rows = [
        ("terrain-residual", 8 * lab.backends()),
        ("atlas-orientation", 2 * lab.backends()),
        ("picture", 4 * lab.backends()),
        ("triangle-count", 4 * counting),
        ("backends-agree", 8 * (lab.backends() - 1)),
        ("repeatable", 4 * lab.backends()),
    ];
    rows.iter()
        .for_each(|(check, count)| assert_eq!(lab.statuses(check), passes(*count), "{check}"));
    assert_eq!(lab.table("checks.csv").len(), rows.iter().map(|(_, count)| count).sum::<usize>());
    let atlas = format!("atlases/{}/impostor-16/trees.png", summary[0]["backend"]);
    assert_eq!(image::image_dimensions(lab.path(&lab.in_run(&atlas))).unwrap(), (2048, 128));
    lab.harness(&["verify"], 0);
}

#[test]
fn the_summary_is_the_mean_of_the_recorded_samples() {
    let lab = Lab::with_run();
    let samples = lab.samples("results");
    assert_eq!(samples.len(), 2 * 2 * (1 + 3));
    for row in lab.table("summary.csv") {
        let own: Vec<_> = samples
            .iter()
            .filter(|sample| sample["variant"] == row["variant"] && sample["warmup"] == false)
            .collect();
        let mean = |field: &str| {
            own.iter().map(|sample| sample[field].as_f64().unwrap()).sum::<f64>() / 6e6
        };
        let frame = mean("update_ns") + mean("submit_ns") + mean("wait_ns");
        for (column, expected) in
            [("frame_ms", frame), ("wait_ms", mean("wait_ns")), ("fps", 1000.0 / frame)]
        {
            assert!(
                (row[column].parse::<f64>().unwrap() / expected - 1.0).abs() < 1e-4,
                "{column}"
            );
        }
    }
}

#[test]
fn a_failed_check_gives_exit_1_and_leads_the_report() {
    let lab = Lab::new();
    let coarse = "terrain={ segments = 2, waves = { height = 2, frequency = [0.5, 0.5] } }";
    let output = lab.harness(
        &["run", "small.toml", "--set", coarse, "--set", "groups.trees.anchor=formula"],
        1,
    );
    assert_has(&output, &["terrain-residual, full on"]);
    assert_has(
        &lab.read(&format!("{}/report.html", lab.newest("charts"))),
        &["Failed: terrain-residual."],
    );
    assert_has(
        &lab.harness(
            &["run", "small.toml", "--set", "camera={ eye = [0, 9, 50], target = [0, 9, 90] }"],
            1,
        ),
        &["sees no instance"],
    );
    assert_has(
        &lab.harness(&["run", "small.toml", "--set", "terrain.size=12"], 1),
        &["off the ground"],
    );
}

#[test]
fn on_flat_ground_the_terrain_check_is_uninformative() {
    let lab = Lab::new();
    lab.harness(&["run", "small.toml", "--set", "terrain.slope=[0, 0]"], 0);
    assert_eq!(lab.table("checks.csv")[0]["status"], "uninformative");
}

#[test]
fn the_page_says_when_a_paced_display_would_show_no_difference() {
    let lab = Lab::new();
    for (refresh, is_said) in [("render.refresh_hz=1", true), ("render.refresh_hz=10000", false)] {
        lab.harness(&["run", "small.toml", "--set", refresh, "--set", "terrain.segments=400"], 0);
        let page = lab.read(&format!("{}/report.html", lab.newest("charts")));
        assert_eq!(page.contains("a paced display would show no difference"), is_said);
    }
}

#[test]
fn a_moving_camera_gives_counts_over_its_timeline() {
    let lab = Lab::new();
    let path =
        "camera.keys=[{ time = 0, eye = [0, 5, 30] }, { time = 0.5, eye = [0, 5, 4], fov = 30 }]";
    lab.harness(&["run", "small.toml", "--set", path], 0);
    let full = &lab.table("summary.csv")[0];
    assert!(full["triangles"].parse::<f64>().unwrap() < full["triangles_max"].parse().unwrap());
    assert_has(
        &lab.harness(&["preview", "small.toml", "--set", path, "--frame", "30"], 2),
        &["the last frame is 29"],
    );
}

#[test]
fn pictures_are_judged_along_the_path_and_not_by_its_first_frame() {
    let lab = Lab::new();
    let pan = "camera.keys=[{ time = 0, eye = [0, 5, 30], target = [30, 5, 60] }, { time = 0.2, eye = [0, 5, 30] }]";
    assert!(!lab.harness(&["run", "small.toml", "--set", pan], 0).contains("the same picture"));
    let cards = &lab.table("quality.csv")[1];
    assert!(
        cards["frames"] == "12" && cards["flip_covered"].parse::<f64>().unwrap() > 0.05,
        "{cards:?}"
    );
}

#[test]
fn names_stay_text_and_every_link_leads_to_a_file() {
    let lab = Lab::new();
    let odd = SMALL
        .replace("\"cards\"", "'=1+1 <b>\"&'")
        .replace("\"small\"", "'../forêt #1'")
        .replace("groups.trees", "groups.'</text>'");
    lab.write("odd.toml", odd);
    lab.harness(&["run", "odd.toml"], 0);
    assert_eq!(lab.table("summary.csv")[1]["variant"], "'=1+1 <b>\"&");

    let root = lab.path("").to_str().unwrap().trim_end_matches('/').to_owned();
    for path in
        lab.files().0.keys().filter(|path| !path.ends_with(".png") && !path.ends_with(".gz"))
    {
        let text = lab.read(path);
        assert!(!text.contains(&root), "{path} holds an absolute path");
        assert!(
            !path.starts_with("charts")
                || !text.contains("1+1 <b>") && !text.contains("of </text>"),
            "{path}"
        );
        let links = ["href=\"", "src=\""].into_iter().flat_map(|start| text.split(start).skip(1));
        for link in
            links.map(|rest| rest.split('"').next().unwrap()).filter(|link| *link != "data:,")
        {
            assert!(
                lab.path(path).parent().unwrap().join(link).is_file(),
                "{path} links to {link}"
            );
        }
    }
    lab.harness(&["verify"], 0);
}

#[test]
fn preview_draws_pictures_and_keeps_no_evidence() {
    let lab = Lab::new();
    let output = lab.harness(
        &["preview", FOREST, "--backend", "best", "--adapter", "0", "--out", "elsewhere"],
        0,
    );
    assert_has(&output, &["193,921", "512 KiB"]);
    let picture = output.split_whitespace().find(|word| word.ends_with("mesh-lod.png")).unwrap();
    assert_eq!(image::image_dimensions(lab.path(picture)).unwrap(), (960, 540));
    assert!(!lab.path("elsewhere/results").exists());
}

#[test]
fn another_program_s_manifest_is_not_overwritten() {
    let lab = Lab::new();
    lab.write("manifest.toml", "packages = []");
    assert_has(&lab.harness(&["run", "small.toml"], 2), &["not a harness manifest"]);
    assert_eq!(lab.read("manifest.toml"), "packages = []");
}

#[cfg(target_os = "linux")]
#[test]
fn bad_input_is_named_before_any_adapter_is_needed() {
    use crate::lab::{output_of, without_adapters};
    let lab = Lab::new();
    let run = |code| output_of(&mut without_adapters(lab.command(&["run", "small.toml"])), code);
    assert_has(&run(4), &["no graphics adapter", "mesa-vulkan-drivers"]);
    lab.edit("small.toml", "count = 36", "cuont = 36");
    assert_has(&run(2), &["small.toml:6:", "did you mean `count`?"]);
    assert!(!lab.path("results").exists() && !lab.path("incomplete").exists());
}
