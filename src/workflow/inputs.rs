//! An experiment with its files loaded, and those files as a run records them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::asset::{Cache, Library, ReadFile};
use crate::error::{Error, Fault, FileContext, Result};
use crate::evidence::{Lab, sha256};
use crate::experiment::{Experiment, ExperimentFile};
use crate::record::{Input, Role};

pub(super) struct LoadedExperiment {
    pub file: ExperimentFile,
    pub experiment: Experiment,
    /// By the path that the experiment gives, that file and its side files.
    pub files: BTreeMap<String, Vec<ReadFile>>,
}

impl LoadedExperiment {
    /// Loads every asset, so that a bad one is named before any GPU work.
    pub fn new(file: ExperimentFile) -> Result<Self> {
        let (experiment, library) = Library::open(&file, Cache::default())?;
        Ok(Self { file, experiment, files: library.files })
    }

    /// The experiment's file, and every file that it reads.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let assets = self.files.values().flatten().map(|file| file.path.clone());
        assets.chain([self.file.folder.join(self.file_name())])
    }

    fn file_name(&self) -> &std::ffi::OsStr {
        Path::new(&self.file.label).file_name().unwrap_or_default()
    }

    /// Keeps the files in `lab`, and returns them with the experiment that names them as recorded.
    ///
    /// A file is named from the lab, or from the experiment's folder if that is outside the lab.
    /// A path to anywhere else can hold a user's name, so only its end is kept.
    pub fn record(&self, lab: &Lab, is_baseline: bool) -> Result<(Experiment, Vec<Input>)> {
        std::fs::create_dir_all(&lab.root).writing(&lab.root)?;
        let absolute = |folder: &Path| {
            Path::new(".").join(folder).canonicalize().reading(folder, Fault::Input)
        };
        let (lab_root, folder) = (absolute(&lab.root)?, absolute(&self.file.folder)?);
        let is_inside = folder.starts_with(&lab_root);
        let root = if is_inside { &lab_root } else { &folder };
        // A gate's two files often have the same names in two checkouts.
        let prefix = if is_baseline && !is_inside { "baseline/" } else { "" };
        let role = |own| if is_baseline { Role::Baseline } else { own };

        let path = folder.join(self.file_name());
        let text = self.file.text.as_bytes();
        let mut inputs = vec![Input {
            path: name(prefix, root, &path),
            sha256: sha256(text),
            role: role(Role::Experiment),
        }];
        lab.keep_input(&inputs[0], &path, text)?;

        let mut experiment = self.experiment.clone();
        let mut names = BTreeMap::new();
        for (written, files) in &self.files {
            let (prefix, root) = match files.iter().all(|file| file.path.starts_with(root)) {
                true => (prefix.to_owned(), root.clone()),
                false => outside(files),
            };
            names.insert(written, name(&prefix, &root, &files[0].path));
            for file in files {
                let input = Input {
                    path: name(&prefix, &root, &file.path),
                    sha256: file.sha256.clone(),
                    role: role(Role::Asset),
                };
                let content = std::fs::read(&file.path).reading(&file.path, Fault::Input)?;
                if sha256(&content) != input.sha256 {
                    let message =
                        format!("{} changed while it was being read", file.path.display());
                    return Err(Error::input(message));
                }
                lab.keep_input(&input, &file.path, &content)?;
                inputs.push(input);
            }
        }
        let variants = experiment.variants.iter_mut().map(|variant| &mut variant.settings);
        for path in
            variants.chain([&mut experiment.settings]).flat_map(|settings| settings.paths_mut())
        {
            *path = names[path].clone();
        }
        Ok((experiment, inputs))
    }
}

/// A folder name of their own for a file and its side files, and the deepest folder that has them all.
fn outside(files: &[ReadFile]) -> (String, PathBuf) {
    let mut hashes: Vec<&str> = files.iter().map(|file| file.sha256.as_str()).collect();
    hashes.sort_unstable();
    let prefix = format!("outside/{}/", &sha256(hashes.concat().as_bytes())[..8]);
    let has_all = |folder: &&Path| files.iter().all(|file| file.path.starts_with(folder));
    let root = files[0].path.ancestors().skip(1).find(has_all);
    (prefix, root.unwrap_or(Path::new("")).to_owned())
}

fn name(prefix: &str, root: &Path, path: &Path) -> String {
    let parts = path.strip_prefix(root).unwrap_or(path).iter();
    let parts = parts.map(|part| part.to_string_lossy().replace(['\\', ':'], "_"));
    format!("{prefix}{}", Vec::from_iter(parts).join("/"))
}
