//! Reading users' files, and keeping a list of those that were read.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use sha2::{Digest, Sha256};

use super::FileResult;

const LARGEST_FILE: u64 = 2 << 30;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadFile {
    /// Absolute.
    pub path: PathBuf,
    pub sha256: String,
}

/// One file, and the files beside it that it names.
pub struct Files {
    main: PathBuf,
    read: Mutex<Vec<ReadFile>>,
}

impl Files {
    pub fn new(path: &Path) -> Self {
        // Only the folder is resolved: a file that is a link looks for its side files beside the link.
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        let main = match (folder.canonicalize(), path.file_name()) {
            (Ok(folder), Some(name)) => folder.join(name),
            _ => path.to_owned(),
        };
        Self { main, read: Mutex::default() }
    }

    pub fn name(&self) -> String {
        self.main.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(super) fn read_main(&self) -> FileResult<Vec<u8>> {
        self.read(&self.main)
    }

    pub(super) fn read_beside(&self, relative: &str) -> FileResult<Vec<u8>> {
        let mut path = self.main.clone();
        path.pop();
        for part in Path::new(relative).components() {
            match part {
                Component::Normal(name) => path.push(name),
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                Component::RootDir | Component::Prefix(_) => {
                    return Err(format!("{relative} is not a relative path"));
                }
            }
        }
        find_in_any_case(&path)
            .and_then(|path| self.read(&path))
            .map_err(|cause| format!("its side file {relative}: {cause}"))
    }

    /// The main file first.
    pub fn into_list(self) -> Vec<ReadFile> {
        self.read.into_inner().expect("no holder panics")
    }

    fn read(&self, path: &Path) -> FileResult<Vec<u8>> {
        let metadata = fs::metadata(path).map_err(|cause| cause.to_string())?;
        if !metadata.is_file() {
            return Err("it is not a plain file".into());
        } else if metadata.len() > LARGEST_FILE {
            return Err("it is over the limit of 2 GiB".into());
        }
        let bytes = fs::read(path).map_err(|cause| cause.to_string())?;
        let file = ReadFile { path: path.to_owned(), sha256: hex::encode(Sha256::digest(&bytes)) };
        let mut read = self.read.lock().expect("no holder panics");
        if !read.contains(&file) {
            read.push(file);
        }
        Ok(bytes)
    }
}

/// `path`, or if there is no such file, the one that differs from it only in letter case. Windows
/// and macOS find that one, so a file that names it works where it was made.
pub(super) fn find_in_any_case(path: &Path) -> FileResult<PathBuf> {
    if path.exists() {
        return Ok(path.to_owned());
    }
    let mut found = vec![PathBuf::new()];
    for part in path.components() {
        found = found.iter().flat_map(|folder| entries_named(folder, part)).collect();
    }
    found.sort();
    match found.as_slice() {
        [] => Ok(path.to_owned()),
        [only] => Ok(only.clone()),
        [first, second, ..] => Err(format!(
            "{} and {} both differ from it only in letter case; name one exactly",
            first.display(),
            second.display()
        )),
    }
}

fn entries_named(folder: &Path, part: Component<'_>) -> Vec<PathBuf> {
    let (Component::Normal(name), Ok(entries)) = (part, Path::new(".").join(folder).read_dir())
    else {
        // A folder that cannot be listed may still be passed through.
        return Vec::from_iter(Some(folder.join(part)).filter(|path| path.exists()));
    };
    let lowercase = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let names = entries.flatten().map(|entry| entry.file_name());
    names.filter(|own| lowercase(own) == lowercase(name)).map(|own| folder.join(own)).collect()
}
