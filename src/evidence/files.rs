//! Reading and writing, with the file named in every error and a bound on what is read.

use std::fs::{self, File, OpenOptions};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::retry;
use crate::error::{Error, Fault, FileContext, Result};

const LARGEST_FILE: u64 = 256 << 20;
const LARGEST_UNPACKED: u64 = 8 << 30;

/// The bytes of a piece of evidence.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let refusal = match fs::symlink_metadata(path).reading(path, Fault::Evidence)? {
        found if !found.is_file() => "it is a link or a special file",
        found if found.len() > LARGEST_FILE => "it is over 256 MiB",
        _ => return retry::opening(|| fs::read(path)).reading(path, Fault::Evidence),
    };
    Err(refusal).reading(path, Fault::Evidence)
}

pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read(path)?).reading(path, Fault::Evidence)
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read(path)?).reading(path, Fault::Evidence)
}

/// Reads gzipped JSON lines.
pub fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let file = retry::opening(|| File::open(path)).reading(path, Fault::Evidence)?;
    let mut text = BufReader::new(GzDecoder::new(file).take(LARGEST_UNPACKED));
    let (mut items, mut line) = (Vec::new(), String::new());
    while text.by_ref().take(LARGEST_FILE).read_line(&mut line).reading(path, Fault::Evidence)? > 0
    {
        let item = serde_json::from_str(&line)
            .map_err(|cause| format!("line {}: {cause}", items.len() + 1));
        items.push(item.reading(path, Fault::Evidence)?);
        line.clear();
    }
    if text.into_inner().limit() == 0 {
        return Err("it unpacks to over 8 GiB").reading(path, Fault::Evidence);
    }
    Ok(items)
}

pub fn create_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), |parent| fs::create_dir_all(parent).writing(parent))
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    create_parent(path)?;
    retry::opening(|| fs::write(path, &bytes)).writing(path)
}

/// For writing.
pub fn open(path: &Path, options: &OpenOptions) -> Result<File> {
    retry::opening(|| options.open(path)).writing(path)
}

pub fn remove(path: &Path) -> Result<()> {
    retry::moving(|| fs::remove_file(path)).writing(path)
}

/// Writes so that the file is always either the old one or the new one, whole.
pub fn replace(path: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    create_parent(path)?;
    let folder = path.parent().unwrap_or(Path::new("."));
    // `File::create_new` gives the usual permissions, where a temporary file's are private.
    let mut temporary = tempfile::Builder::new()
        .make_in(folder, |temporary| File::create_new(temporary))
        .writing(path)?;
    fill(temporary.as_file_mut())?;
    temporary.as_file().sync_all().writing(path)?;
    let mut temporary = temporary.into_temp_path();
    retry::moving(|| fs::rename(&temporary, path)).writing(path)?;
    temporary.disable_cleanup(true);
    Ok(())
}

/// [`replace`], with bytes that are at hand.
pub fn replace_with(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    replace(path, |file| file.write_all(bytes.as_ref()).writing(path))
}

/// Renames a folder, or copies it if another program holds it or `to` is on another disk.
pub(super) fn move_folder(from: &Path, to: &Path) -> Result<()> {
    create_parent(to)?;
    if retry::moving(|| fs::rename(from, to)).is_ok() {
        return Ok(());
    }
    fs::create_dir(to).writing(to)?;
    let copied = copy_folder(from, to);
    // One of the two is complete, so a failure to remove the other loses nothing.
    let _ = fs::remove_dir_all(if copied.is_ok() { from } else { to });
    copied
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry.reading(from, Fault::Machine)?;
        if entry.file_type().is_file() {
            let copy = to.join(entry.path().strip_prefix(from).expect("found under it"));
            create_parent(&copy)?;
            retry::opening(|| fs::copy(entry.path(), &copy)).writing(&copy)?;
            sync(&copy)?;
        }
    }
    Ok(())
}

/// Returns once the file would survive a power cut.
pub fn sync(path: &Path) -> Result<()> {
    open(path, File::options().append(true))?.sync_all().writing(path)
}

/// Refuses an output that exists, unless it is an empty file or `is_ours` says that we wrote it.
pub fn require_replaceable(path: &Path, is_ours: impl FnOnce(&Path) -> bool) -> Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_symlink() => Err(bad_output(path, "is a link")),
        Ok(found) if !found.is_file() || found.len() > 0 && !is_ours(path) => {
            Err(bad_output(path, "exists, and harness did not write it")
                .with_help("move it away, or name another place"))
        }
        _ => Ok(()),
    }
}

pub fn bad_output(output: &Path, why: &str) -> Error {
    Error::input(format!("{} {why}", output.display())).with_help("name another file")
}

/// The absolute path with no links in it, of a file that need not exist.
pub fn resolved(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let found = path.ancestors().find_map(|part| Some((part, part.canonicalize().ok()?)));
    let Some((existing, mut whole)) = found else { return path };
    for part in path.strip_prefix(existing).expect("an ancestor") {
        if part == ".." {
            whole.pop();
        } else {
            whole.push(part);
        }
    }
    whole
}

pub fn pretty_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("records serialize") + "\n"
}

pub fn json_lines<T: Serialize>(items: &[T]) -> Vec<u8> {
    let mut lines = Vec::new();
    for item in items {
        serde_json::to_writer(&mut lines, item).expect("records serialize");
        lines.push(b'\n');
    }
    lines
}

pub fn write_gzip(path: &Path, mut content: impl Read) -> Result<()> {
    let mut gzip =
        GzEncoder::new(BufWriter::new(File::create(path).writing(path)?), Compression::default());
    std::io::copy(&mut content, &mut gzip).writing(path)?;
    gzip.finish().and_then(|mut file| file.flush()).writing(path)
}
