//! Names that users give to experiments, variants and groups.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(super) const LONGEST: usize = 64;
/// Leaves room for several stems in one file name of 255 bytes.
const LONGEST_STEM_BYTES: usize = 64;

/// Any short line of text. It reaches paths only through [`Name::file_stem`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name itself if every system takes it as a file name, else a safe form of it that
    /// ends in a hash, so that different names stay different.
    pub fn file_stem(&self) -> String {
        // A dot is kept only in a number, so that no name is hidden or has an extension.
        let is_plain = |(at, c): (usize, char)| match c {
            '.' => at > 0 && self.0[at + 1..].starts_with(|next: char| next.is_ascii_digit()),
            _ => c.is_alphanumeric() || matches!(c, '-' | '_'),
        };
        let safe: String =
            self.0.char_indices().map(|part| if is_plain(part) { part.1 } else { '_' }).collect();
        let safe =
            safe[..safe.floor_char_boundary(LONGEST_STEM_BYTES)].trim_start_matches(['_', '-']);
        if safe == self.0 && !is_windows_device(safe) {
            return self.0.clone();
        }
        let hashed =
            format!("{}-{}", safe.replace('.', "_"), hex::encode(&Sha256::digest(&self.0)[..4]));
        hashed.trim_start_matches('-').to_owned()
    }
}

/// `key` as TOML writes it: bare if it can be, and else in quotes.
pub fn toml_key(key: &str) -> String {
    let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if is_bare { key.to_owned() } else { toml::Value::from(key).to_string() }
}

fn is_windows_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).to_ascii_lowercase();
    let port = stem.strip_suffix(|c: char| c.is_numeric());
    matches!(stem.as_str(), "con" | "prn" | "aux" | "nul") || matches!(port, Some("com" | "lpt"))
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // XML has no way to write the last two.
        let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        if text.trim().is_empty() || text.chars().count() > LONGEST {
            Err(format!("a name must have 1 to {LONGEST} characters"))
        } else if text.contains(is_unprintable) {
            Err("a name must be one line of printable text".into())
        } else {
            Ok(Self(text))
        }
    }
}

impl std::str::FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stem(name: &str) -> String {
        name.parse::<Name>().unwrap().file_stem()
    }

    #[test]
    fn plain_names_are_their_own_file_names() {
        for name in ["impostor-8", "bias_0.5", "forêt", "森"] {
            assert_eq!(stem(name), name);
        }
    }

    #[test]
    fn names_cannot_steer_a_path() {
        for name in
            ["../up", "..", "/etc", r"C:\x", "NUL", "com1.a", "-rf", ".git", "end.", "index.html"]
        {
            let stem = stem(name);
            assert!(!stem.contains(['/', '\\', ':', '.']), "{stem}");
            assert!(!is_windows_device(&stem), "{stem}");
        }
    }

    #[test]
    fn names_with_the_same_safe_form_get_different_files() {
        assert_ne!(stem("a/b"), stem("a b"));
        assert_ne!(stem("a/b"), stem("a_b"));
    }
}
