//! A lab in a temporary folder, and ways to look into it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use harness::evidence::{self, Listing, Manifest};
use serde_json::Value;

pub const HARNESS: &str = env!("CARGO_BIN_EXE_harness");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const FOREST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/experiments/forest.toml");

pub fn shipped(name: &str) -> String {
    format!("{ROOT}/experiments/{name}.toml")
}

/// Runs in a moment, and has work for every check.
pub const SMALL: &str = r#"
name = "small"
render.size = [160, 90]
trials = { count = 2, warmup = 1, frames = 3 }
terrain.slope = [0.1, 0]
groups.trees = { model = "builtin:conifer", count = 36, lod.distances = [8] }

[[variants]]
name = "full"
groups.trees.lod.level = 0

[[variants]]
name = "cards"
groups.trees.impostor = { views = 4, cell = 32 }
"#;

pub fn copy_folder(from: &Path, to: &Path) {
    for file in walkdir::WalkDir::new(from)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        evidence::files::write(
            &to.join(file.path().strip_prefix(from).unwrap()),
            fs::read(file.path()).unwrap(),
        )
        .unwrap();
    }
}

pub type Row = BTreeMap<String, String>;

pub struct Lab(tempfile::TempDir);

impl Lab {
    pub fn new() -> Self {
        let lab = Self(tempfile::Builder::new().prefix("a lab é ").tempdir().unwrap());
        lab.write("small.toml", SMALL);
        lab
    }

    pub fn with_run() -> Self {
        let lab = Self::new();
        lab.harness(&["run", "small.toml"], 0);
        lab
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(HARNESS);
        command.args(arguments).current_dir(self.0.path()).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    /// The same, after a line of shell such as a `ulimit`.
    pub fn command_after(&self, line: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{line}; exec \"$0\" \"$@\""), HARNESS])
            .args(arguments)
            .current_dir(self.0.path());
        command
    }

    /// Runs the binary in the lab, asserts its exit code, and returns all that it printed.
    #[track_caller]
    pub fn harness(&self, arguments: &[&str], code: i32) -> String {
        output_of(&mut self.command(arguments), code)
    }

    /// The newest run's folder under `top`.
    pub fn newest(&self, top: &str) -> String {
        let last = |folder: &Path| {
            fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
                .filter(|path| path.is_dir() && !path.ends_with(harness::evidence::Lab::TRENDS))
                .max_by_key(|path| path.metadata().unwrap().created().ok())
                .unwrap()
        };
        let run = last(&last(&self.path(top)));
        run.strip_prefix(self.0.path()).unwrap().to_str().unwrap().replace('\\', "/")
    }

    pub fn in_run(&self, name: &str) -> String {
        format!("{}/{name}", self.newest("results"))
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        evidence::files::write(&self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from}");
        self.write(path, text.replacen(from, to, 1));
    }

    pub fn table(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(&self.in_run(name)))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    /// Those of one check's rows in the newest run.
    pub fn statuses(&self, check: &str) -> String {
        let rows = self.table("checks.csv").into_iter().filter(|row| row["check"] == check);
        Vec::from_iter(rows.map(|row| row["status"].replace("not-applicable", "n/a"))).join(" ")
    }

    pub fn info(&self) -> Value {
        serde_json::from_str(&self.read(&self.in_run("run.json"))).unwrap()
    }

    pub fn samples(&self, top: &str) -> Vec<Value> {
        evidence::files::read_lines(&self.path(&self.newest(top)).join("samples.jsonl.gz")).unwrap()
    }

    pub fn files(&self) -> Listing {
        Listing::scan(self.0.path(), &["results", "charts"]).unwrap()
    }

    /// Makes the manifest agree with the files, as a forger would.
    pub fn forge_manifest(&self) {
        let manifest = Manifest { analysis: harness::analysis::VERSION, files: self.files() };
        self.write("manifest.toml", manifest.to_toml());
    }

    pub fn backends(&self) -> usize {
        self.info()["backends"].as_array().unwrap().len()
    }
}

#[track_caller]
pub fn output_of(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{text}");
    text
}

/// Hides every driver from the Vulkan and EGL loaders.
#[cfg(target_os = "linux")]
pub fn without_adapters(mut command: Command) -> Command {
    let lists = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
    command.envs(lists.map(|name| (name, "/nonexistent.json")));
    command
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
