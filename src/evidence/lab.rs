//! The layout of a lab.

use std::collections::BTreeSet;
use std::fs::File;
use std::iter::successors;
use std::path::{Path, PathBuf};

use super::listing::GIT_ATTRIBUTES;
use super::{Listing, Manifest, files};
use crate::error::{Fault, FileContext, Result};
use crate::record::{Input, RunInfo};

const FOLDER_RULE: &str = "* -text\n";
const RUNS_RULE: &str = "/*/????????T??????Z-????????/** -text\n";
const INDEX_RULES: &str = "/index.html -text\n/~trends/** -text\n";
/// Other programs keep a `.harness` folder too, so only our own files in it are ignored.
const IGNORED: &str = "/.gitignore\n/lock\n/inputs/????????????????????????????????????????????????????????????????*\n";

#[derive(Clone, Debug)]
pub struct Lab {
    pub root: PathBuf,
    /// Other files that the command will write once a run is reported.
    pub outputs: Vec<PathBuf>,
}

/// The names of a run's folder and of the folder above it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunKey {
    pub experiment: String,
    pub id: String,
}

impl RunKey {
    pub fn of(info: &RunInfo) -> Self {
        Self { experiment: info.experiment.file_stem(), id: info.id.clone() }
    }

    /// Whether a name has the form of a run's, such as `20270101T000000Z-0123abcd`.
    pub(super) fn is_id(name: &str) -> bool {
        const FORM: &str = "00000000T000000Z-xxxxxxxx";
        let fits = |(found, wanted): (char, char)| match wanted {
            '0' => found.is_ascii_digit(),
            'x' => found.is_ascii_hexdigit(),
            _ => found == wanted,
        };
        name.len() == FORM.len() && name.chars().zip(FORM.chars()).all(fits)
    }

    /// Every run that has files in a listing of a lab.
    pub fn all_in(listing: &Listing) -> BTreeSet<Self> {
        let runs = listing.under(Lab::RESULTS).filter_map(|(path, _)| {
            match *path.split('/').collect::<Vec<_>>() {
                [_, experiment, id, _, ..] if Self::is_id(id) => {
                    Some(Self { experiment: experiment.into(), id: id.into() })
                }
                _ => None,
            }
        });
        runs.collect()
    }

    pub fn results(&self) -> String {
        self.under(Lab::RESULTS)
    }

    pub fn charts(&self) -> String {
        self.under(Lab::CHARTS)
    }

    pub fn page(&self) -> String {
        format!("{}/report.html", self.charts())
    }

    pub(super) fn under(&self, folder: &str) -> String {
        format!("{folder}/{}/{}", self.experiment, self.id)
    }

    /// The run's entries in a listing of a lab.
    pub fn select(&self, listing: &Listing) -> Listing {
        let entries = listing.under(&self.results()).chain(listing.under(&self.charts()));
        entries.map(|(path, entry)| (path.clone(), entry.clone())).collect()
    }
}

impl Lab {
    pub const RESULTS: &str = "results";
    pub const CHARTS: &str = "charts";
    pub const INDEX: &str = "charts/index.html";
    /// The folder of the index's charts, in [`Self::CHARTS`]. No experiment can have this name.
    pub const TRENDS: &str = "~trends";
    /// Only a packed run has this folder.
    pub const INPUTS: &str = "inputs";
    /// Where a run grows, and where it stays if it does not finish.
    pub const INCOMPLETE: &str = "incomplete";
    pub const PREVIEW: &str = "preview";
    /// The lock, and copies of inputs. Nothing in it is evidence.
    pub(super) const PRIVATE: &str = ".harness";

    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), outputs: Vec::new() }
    }

    /// The lab that a run's folder lies in, if it does.
    pub fn around(run_folder: &Path) -> Option<(Self, RunKey)> {
        let folder = run_folder.canonicalize().ok()?;
        let name = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
        let [run, experiment, results, root] = *folder.ancestors().take(4).collect::<Vec<_>>()
        else {
            return None;
        };
        let key = RunKey { experiment: name(experiment)?, id: name(run)? };
        (name(results)? == Self::RESULTS).then(|| (Self::new(root), key))
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        if self.root == Path::new(".") { relative.into() } else { self.root.join(relative) }
    }

    /// Removes a derived file, and the folders that this leaves empty.
    pub fn remove(&self, relative: &str) -> Result<()> {
        let path = self.path(relative);
        files::remove(&path)?;
        for folder in path.ancestors().skip(1).take(relative.matches('/').count() - 1) {
            if std::fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.path(Manifest::NAME);
        if !path.exists() {
            return Ok(None);
        }
        Manifest::parse(&files::read_text(&path)?).reading(&path, Fault::Evidence).map(Some)
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        let runs = RunKey::all_in(&manifest.files);
        self.keep_line_endings(Self::RESULTS, RUNS_RULE, runs.iter().map(RunKey::results))?;
        let rules = format!("{RUNS_RULE}{INDEX_RULES}");
        self.keep_line_endings(Self::CHARTS, &rules, runs.iter().map(RunKey::charts))?;
        files::replace_with(&self.root.join(Manifest::NAME), manifest.to_toml())
    }

    /// Keeps git from converting our files under `top`, and no others. If the user has rules of
    /// their own there, each of our `folders` gets one instead.
    fn keep_line_endings(
        &self,
        top: &str,
        rules: &str,
        folders: impl Iterator<Item = String>,
    ) -> Result<()> {
        let path = self.path(top).join(GIT_ATTRIBUTES);
        if !path.exists() {
            return files::write(&path, rules);
        }
        let text = files::read_text(&path).unwrap_or_default();
        if text.lines().any(|line| [RUNS_RULE, FOLDER_RULE].map(str::trim_end).contains(&line)) {
            return Ok(());
        }
        let paths = folders.map(|folder| self.path(&folder)).filter(|folder| folder.is_dir());
        paths
            .map(|folder| folder.join(GIT_ATTRIBUTES))
            .filter(|path| path.symlink_metadata().is_err())
            .try_for_each(|path| files::write(&path, FOLDER_RULE))
    }

    /// Waits until no other process is changing the lab, and keeps them out until it is dropped.
    pub fn lock(&self) -> Result<File> {
        let path = self.private("lock")?;
        let file =
            File::options().create(true).append(true).read(true).open(&path).writing(&path)?;
        file.lock().writing(&path)?;
        Ok(file)
    }

    /// Waits for any process that is changing the lab. It writes nothing, so it suits a lab that
    /// is not ours.
    pub fn lock_for_reading(&self) -> Option<File> {
        let path = self.path(Self::PRIVATE).join("lock");
        if !path.is_file() {
            return None;
        }
        File::open(path).ok().filter(|file| file.lock_shared().is_ok())
    }

    /// Keeps a copy of an input, so that a run can be packed after the file has been edited, and
    /// where it was, which the run itself must not say.
    pub fn keep_input(&self, input: &Input, origin: &Path, content: &[u8]) -> Result<()> {
        let copy = self.private(&format!("inputs/{}", input.sha256))?;
        if !copy.exists() {
            files::replace_with(&copy, content)?;
        }
        files::write(&copy.with_extension("origin"), origin.to_string_lossy().as_bytes())
    }

    /// Where `input` may be now: in a pack, in the lab, or where it was read from.
    pub fn places_of(&self, input: &Input) -> Vec<PathBuf> {
        let mut places = vec![self.path(Self::INPUTS).join(&input.path)];
        // The folder that a reviewer names may be any of those above the file.
        let suffixes = successors(Some(input.path.as_str()), |path| Some(path.split_once('/')?.1));
        places.extend(suffixes.map(|suffix| self.path(suffix)));
        let origin = std::fs::read_to_string(self.copy_of(input).with_extension("origin"));
        places.extend(origin.map(PathBuf::from));
        places
    }

    pub fn copy_of(&self, input: &Input) -> PathBuf {
        self.path(Self::PRIVATE).join("inputs").join(&input.sha256)
    }

    fn private(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path(Self::PRIVATE);
        if folder.is_symlink() || folder.join(name).is_symlink() {
            return Err("it is a link").reading(&folder.join(name), Fault::Evidence);
        }
        let rules = folder.join(".gitignore");
        if rules.symlink_metadata().is_err() {
            files::write(&rules, IGNORED)?;
        }
        Ok(folder.join(name))
    }
}

/// Whether a path from a record stays inside the folder that it is joined to, on every system.
pub(super) fn is_plain_relative(path: &str) -> bool {
    !path.contains(['\\', ':']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
