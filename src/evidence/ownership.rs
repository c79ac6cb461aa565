//! Which files in a lab's folder are ours. All others are the user's, and are left as they are.

use std::fs;
use std::path::{Path, PathBuf};

use super::lab::is_plain_relative;
use super::listing::{GIT_ATTRIBUTES, is_ignored, relative_path};
use super::{Lab, Listing, Manifest, RunKey, files};
use crate::error::{Error, Fault, Result};

const MOVE_IT: &str = "move it away, or name another lab with --out";
/// The head of every index page that a release has written has both.
const INDEX_MARKS: [&str; 2] = [r#"<link rel="icon" href="data:,">"#, "<title>Experiments</title>"];

/// What lies under `results/` and `charts/`, down to the folders of runs.
#[derive(Default)]
pub struct Contents {
    pub ours: Vec<String>,
    pub theirs: Vec<String>,
}

impl Lab {
    /// Whether a path in the lab is, or lies in, a run's folder, the index or one of its trends.
    fn owns(path: &str) -> bool {
        match *path.split('/').collect::<Vec<_>>() {
            [Self::RESULTS | Self::CHARTS, _, id, ..] if RunKey::is_id(id) => true,
            [Self::CHARTS, Self::TRENDS, name] => is_trend(name),
            _ => path == Self::INDEX,
        }
    }

    pub fn contents(&self) -> Result<Contents> {
        let mut contents = Contents::default();
        for top in [Self::RESULTS, Self::CHARTS] {
            self.require_folder(top)?;
            refuse_link(&self.path(top).join(GIT_ATTRIBUTES))?;
            for parent in self.children(top) {
                let children = self.children(&parent);
                if children.iter().any(|child| Self::owns(child)) {
                    self.require_folder(&parent)?;
                }
                let is_leaf = Self::owns(&parent) || !self.path(&parent).is_dir();
                for path in if is_leaf { vec![parent] } else { children } {
                    match Self::owns(&path) {
                        true => contents.ours.push(path),
                        false => contents.theirs.push(path),
                    }
                }
            }
        }
        contents.theirs.sort();
        Ok(contents)
    }

    /// Hashes the files that are ours.
    pub fn scan(&self) -> Result<Listing> {
        let ours = self.contents()?.ours;
        Listing::scan(&self.root, &Vec::from_iter(ours.iter().map(String::as_str)))
    }

    /// Hashes the files of one run.
    pub fn scan_run(&self, key: &RunKey) -> Result<Listing> {
        Listing::scan(&self.root, &[&key.results(), &key.charts()])
    }

    /// Refuses a lab in which reporting its runs would write over or through something of the user's.
    pub fn require_room_to_report(&self) -> Result<()> {
        let check = || {
            if self.root.exists() && !self.root.is_dir() {
                let message = format!("the lab {} is not a folder", self.root.display());
                return Err(Error::input(message));
            }
            self.manifest()?;
            self.require_folder(Self::PRIVATE)?;
            self.require_folder(&format!("{}/{}", Self::CHARTS, Self::TRENDS))?;
            for path in self.contents()?.ours {
                if let [Self::RESULTS, experiment, _] = *path.split('/').collect::<Vec<_>>() {
                    self.require_folder(&format!("{}/{experiment}", Self::CHARTS))?;
                }
            }
            files::require_replaceable(&self.path(Self::INDEX), |path| {
                files::read_text(path)
                    .is_ok_and(|text| INDEX_MARKS.iter().all(|mark| text.contains(mark)))
            })
        };
        check().map_err(|error| error.with_fault(Fault::Input).with_help(MOVE_IT))
    }

    /// The same, for a new run of the experiment whose folders have this name.
    pub fn require_room_to_run(&self, experiment: &str) -> Result<()> {
        self.require_room_to_report()?;
        let check = || {
            for top in [Self::RESULTS, Self::CHARTS, Self::INCOMPLETE] {
                self.require_folder(top)?;
                self.require_folder(&format!("{top}/{experiment}"))?;
            }
            self.scan().map(drop)
        };
        check().map_err(|error| error.with_fault(Fault::Input).with_help(MOVE_IT))
    }

    /// Refuses a link or a file where a folder belongs. The folder need not exist.
    fn require_folder(&self, relative: &str) -> Result<()> {
        let path = self.path(relative);
        refuse_link(&path)?;
        if path.exists() && !path.is_dir() {
            return Err(Error::evidence(format!("{} is not a folder", path.display())));
        }
        Ok(())
    }

    /// Empty for a file, or for a folder that may not be read.
    fn children(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        names.filter(|name| !is_ignored(name)).map(|name| format!("{folder}/{name}")).collect()
    }
}

/// Whether a manifest's path names a file that the user keeps beside the runs.
pub fn is_beside_runs(path: &str) -> bool {
    let is_inside = matches!(path.split_once('/'), Some((Lab::RESULTS | Lab::CHARTS, _)));
    is_inside && is_plain_relative(path) && !Lab::owns(path)
}

/// Refuses an output that would lie in any lab's evidence.
pub fn require_outside_evidence(output: &Path) -> Result<()> {
    let resolved = files::resolved(output);
    let is_evidence = resolved.ancestors().skip(1).any(|root| {
        let relative = relative_path(&resolved, root);
        let is_lab = || Lab::new(root).manifest().is_ok_and(|manifest| manifest.is_some());
        (Lab::owns(&relative) || relative == Manifest::NAME) && is_lab()
    });
    if is_evidence {
        return Err(files::bad_output(output, "is part of a lab's evidence"));
    }
    Ok(())
}

/// Refuses an output that is one of `inputs`.
pub fn require_no_input(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let resolved = files::resolved(output);
    if inputs.iter().any(|input| files::resolved(input) == resolved) {
        return Err(files::bad_output(output, "is an input, and would be overwritten"));
    }
    Ok(())
}

fn is_trend(name: &str) -> bool {
    let hash = name.strip_suffix(".svg").and_then(|stem| stem.rsplit_once('-'));
    hash.is_some_and(|(_, hash)| hash.len() == 8 && hex::decode(hash).is_ok())
}

fn refuse_link(path: &Path) -> Result<()> {
    if path.is_symlink() {
        return Err(Error::evidence(format!("{} is a link", path.display())));
    }
    Ok(())
}
