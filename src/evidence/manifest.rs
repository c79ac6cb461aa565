//! `manifest.toml`: the path, size and SHA-256 of every file of evidence in a lab.

use serde::{Deserialize, Serialize};

use super::{Entry, Listing};

const FORMAT: u32 = 1;
const HEADING: &str = "# Written by `harness report`. Check it with `harness verify`.\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// The version of the analysis that wrote the lab's index page.
    pub analysis: u32,
    pub files: Listing,
}

#[derive(Serialize, Deserialize)]
struct ManifestFile {
    format: u32,
    analysis: u32,
    files: Vec<ManifestEntry>,
}

#[derive(Serialize, Deserialize)]
struct ManifestEntry {
    path: String,
    size: u64,
    sha256: String,
}

impl Manifest {
    pub const NAME: &str = "manifest.toml";

    pub fn to_toml(&self) -> String {
        let entries = self.files.0.clone().into_iter();
        let files =
            entries.map(|(path, Entry { size, sha256 })| ManifestEntry { path, size, sha256 });
        let document =
            ManifestFile { format: FORMAT, analysis: self.analysis, files: files.collect() };
        HEADING.to_owned() + &toml::to_string(&document).expect("plain values")
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let ManifestFile { format, analysis, files } = toml::from_str(text)
            .map_err(|error| format!("not a harness manifest ({})", error.message()))?;
        if format > FORMAT {
            return Err(format!("its format is {format}, which takes a newer harness"));
        }
        let count = files.len();
        let files: Listing = files
            .into_iter()
            .map(|ManifestEntry { path, size, sha256 }| (path, Entry { size, sha256 }))
            .collect();
        if files.0.len() < count {
            return Err("it lists a file twice".into());
        }
        Ok(Self { analysis, files })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn any_path_survives_and_a_cut_manifest_is_never_the_whole(
            files in prop::collection::btree_map("(?s).{0,20}", any::<Vec<u8>>(), 1..5),
            cut in any::<prop::sample::Index>(),
        ) {
            let manifest = Manifest { analysis: 1, files: files.into_iter().map(|(path, bytes)| (path, Entry::of(&bytes))).collect() };
            let text = manifest.to_toml();
            prop_assert_eq!(&Manifest::parse(&text).unwrap(), &manifest);
            let part = &text[..text.floor_char_boundary(cut.index(text.len() - 1))];
            prop_assert!(Manifest::parse(part) != Ok(manifest));
        }
    }
}
