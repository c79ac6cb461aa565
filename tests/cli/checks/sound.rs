//! Random valid experiments, none of which may fail a check.

use harness::random_stream;

use crate::lab::Lab;

/// `HARNESS_CASES` asks for more.
const CASES: u64 = 12;

struct Choices<R>(R);

impl<R: FnMut() -> f64> Choices<R> {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[((self.0)() * options.len() as f64) as usize]
    }

    fn is_chosen(&mut self, chance: f64) -> bool {
        (self.0)() < chance
    }

    fn experiment(&mut self) -> String {
        let render = [
            self.pick(&["size = [160, 90]", "size = [96, 128]", "size = [255, 101]"]),
            self.pick(&["msaa = 1", "msaa = 1", "msaa = 4"]),
            self.pick(&[
                "shadows = false",
                "shadows = true, shadow_size = 256",
                "shadows = true, shadow_size = 128, shadow_distance = 10",
            ]),
        ];
        let camera = self.pick(&["fov = 50", "fov = 25", "orbit.speed = 200", "orbit.speed = -40"]);
        let terrain = self.pick(&[
            "false",
            "{}",
            "{ slope = [0.2, -0.1] }",
            "{ segments = 7, waves = { height = 0.4, frequency = [0.9, 0.4] } }",
        ]);
        let mut text = format!(
            "seed = {}
render = {{ duration = 0.25, {} }}
trials = {{ count = 1, warmup = 0, frames = 1 }}
quality.every = 7
camera = {{ {camera} }}
terrain = {terrain}\n",
            (self.0)().to_bits() % 1000,
            render.join(", "),
        );
        for name in self.pick(&[&["a"][..], &["a"], &["a", "b"]]) {
            text += &format!("[groups.{name}]\n{}\n", self.group(terrain != "false").join("\n"));
        }
        text + r#"
[[variants]]
name = "full"
groups."*" = { lod = false, impostor = false, ground_color = false }
[[variants]]
name = "as-chosen"
"#
    }

    fn group(&mut self, has_ground: bool) -> Vec<String> {
        let model = self.pick(&["conifer", "broadleaf", "grass", "bot"]);
        let is_crowd = model == "bot" && self.is_chosen(0.8);
        let mut keys = vec![
            format!("model = 'builtin:{model}'"),
            self.pick(&["count = 1", "count = 5", "count = 24", "placements = 'rows.csv'"]).into(),
            format!("scale = {}", self.pick(&["[1, 1]", "[0.6, 1.8]"])),
            format!("sink = {}", self.pick(&[0.0, 0.0, 0.1])),
            format!("culling = {}", self.pick(&["true", "true", "false", "'aggressive'"])),
            format!(
                "lod = {{ {}, fade = {} }}",
                self.pick(&[
                    "heights = [0.3, 0.12]",
                    "distances = [3, 9]",
                    "pixel_error = 2",
                    "level = 1",
                    "ratios = [0.4], hysteresis = 1.1",
                ]),
                self.pick(&[0.0, 0.0, 0.1]),
            ),
        ];
        if self.is_chosen(0.6) {
            keys.push(self.impostor(is_crowd));
        }
        if is_crowd {
            let clips = self.pick(&["'Walk'", "'Idle'", "['Walk', 'Kneel', 'Fall']"]);
            let lod = self.pick(&["", ", lod = 'full'", ", travel = 'none'", ", intervals = [3]"]);
            keys.push(format!("animation = {{ clip = {clips}, speed = [0.5, 3]{lod} }}"));
        } else {
            let far = if has_ground { "ground_color = {}" } else { "" };
            keys.push(self.pick(&["", "", "wind.strength = 0.3", far]).into());
        }
        keys
    }

    fn impostor(&mut self, is_crowd: bool) -> String {
        let layout = self.pick(&["azimuth", "hemi-octahedral", "octahedral"]);
        let (views, cell) = (self.pick(&[3, 4, 8]), self.pick(&[16, 32, 64]));
        let from_level = self.pick(&[0, 1, 1]);
        let patch = if is_crowd { 0 } else { self.pick(&[0, 0, 0, 1]) };
        let [blend, trim, depth, filter] = [(); 4].map(|()| self.is_chosen(0.5));
        format!(
            "impostor = {{ layout = '{layout}', views = {views}, cell = {cell}, from_level = {from_level}, \
             patch = {patch}, blend = {blend}, trim = {trim}, depth = {depth}, filter = {filter} }}"
        )
    }

    /// With one in the middle, where a fitted camera looks.
    fn placements(&mut self) -> String {
        let (pairs, reach) = (self.pick(&[0, 1, 6]), self.pick(&[1.0, 4.0]));
        let mut text = String::from("x,z\n0,0\n");
        for _ in 0..pairs {
            let [x, z] = [(); 2].map(|()| (self.0)() * 2.0 * reach - reach);
            text += &format!("{x:.2},{z:.2}\n{:.2},{:.2}\n", -x, -z);
        }
        text
    }
}

#[test]
fn no_check_fails_on_a_random_valid_experiment() {
    let cases = std::env::var("HARNESS_CASES").map_or(CASES, |count| count.parse().unwrap());
    let failures = (0..cases).filter_map(|seed| {
        let (lab, mut choices) = (Lab::new(), Choices(random_stream(seed, "sound scenes")));
        lab.write("random.toml", choices.experiment());
        lab.write("rows.csv", choices.placements());
        let output = lab.command(&["run", "random.toml"]).output().unwrap();
        let printed = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
        let (experiment, rows) = (lab.read("random.toml"), lab.read("rows.csv"));
        (!output.status.success()).then(|| format!("seed {seed}:\n{experiment}{rows}{printed}"))
    });
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
}
