//! The layout of a lab.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::listing::GIT_ATTRIBUTES;
use super::{Listing, Manifest, files};
use crate::error::{Fault, FileContext, Result};
use crate::record::{Input, RunInfo};

#[derive(Clone, Debug)]
pub struct Lab {
    pub root: PathBuf,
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

    /// Every run that has files in a listing of a lab.
    pub fn all_in(listing: &Listing) -> BTreeSet<Self> {
        let runs = listing.under(Lab::RESULTS).filter_map(|(path, _)| {
            match *path.split('/').collect::<Vec<_>>() {
                [_, experiment, id, _, ..] => {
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
    /// Only a packed run has this folder.
    pub const INPUTS: &str = "inputs";
    /// Where a run grows, and where it stays if it does not finish.
    pub const INCOMPLETE: &str = "incomplete";
    pub const PREVIEW: &str = "preview";
    /// The lock, and copies of inputs. Nothing in it is evidence.
    const PRIVATE: &str = ".harness";

    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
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
        std::fs::remove_file(&path).writing(&path)?;
        let folders = path.ancestors().skip(1).take(relative.matches('/').count() - 1);
        folders.take_while(|folder| std::fs::remove_dir(folder).is_ok()).for_each(drop);
        Ok(())
    }

    pub fn scan(&self) -> Result<Listing> {
        Listing::scan(&self.root, &[Self::RESULTS, Self::CHARTS])
    }

    pub fn manifest(&self) -> Result<Option<Manifest>> {
        let path = self.path(Manifest::NAME);
        if !path.exists() {
            return Ok(None);
        }
        Manifest::parse(&files::read_text(&path)?).reading(&path, Fault::Evidence).map(Some)
    }

    pub fn write_manifest(&self, manifest: &Manifest) -> Result<()> {
        let (name, rule) = GIT_ATTRIBUTES;
        for path in [Self::RESULTS, Self::CHARTS].map(|folder| self.path(folder).join(name)) {
            if !path.exists() {
                files::write(&path, rule)?;
            }
        }
        let path = self.root.join(Manifest::NAME);
        files::replace(&path, |file| file.write_all(manifest.to_toml().as_bytes()).writing(&path))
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
        let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        file.lock_shared().ok().map(|()| file)
    }

    /// Keeps a copy of an input, so that a run can be packed after the file has been edited, and
    /// where it was, which the run itself must not say.
    pub fn keep_input(&self, input: &Input, origin: &Path, content: &[u8]) -> Result<()> {
        let copy = self.private(&format!("inputs/{}", input.sha256))?;
        if !copy.exists() {
            files::replace(&copy, |file| file.write_all(content).writing(&copy))?;
        }
        files::write(&copy.with_extension("origin"), origin.to_string_lossy().as_bytes())
    }

    /// Where `input` may be now: in a pack, in the lab, or where it was read from.
    pub fn places_of(&self, input: &Input) -> Vec<PathBuf> {
        let origin = std::fs::read_to_string(self.copy_of(input).with_extension("origin"))
            .map(PathBuf::from);
        // The folder that a reviewer names may be any of those above the file.
        let ends =
            std::iter::successors(Some(input.path.as_str()), |path| Some(path.split_once('/')?.1));
        [self.path(Self::INPUTS).join(&input.path)]
            .into_iter()
            .chain(ends.map(|end| self.path(end)))
            .chain(origin)
            .collect()
    }

    pub fn copy_of(&self, input: &Input) -> PathBuf {
        self.path(Self::PRIVATE).join("inputs").join(&input.sha256)
    }

    fn private(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path(Self::PRIVATE);
        if folder.is_symlink() || folder.join(name).is_symlink() {
            return Err("it is a link").reading(&folder.join(name), Fault::Evidence);
        }
        if !folder.exists() {
            files::write(&folder.join(".gitignore"), "*\n")?;
        }
        Ok(folder.join(name))
    }
}

/// Whether a path from a record stays inside the folder that it is joined to, on every system.
pub(super) fn is_plain_relative(path: &str) -> bool {
    !path.contains(['\\', ':']) && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}
