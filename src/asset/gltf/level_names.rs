//! Level numbers in the names of nodes.

const SEPARATORS: [char; 4] = ['_', '-', ' ', '.'];

/// A name around its level, as in `Trunk_LOD2`, `t-lod1`, `LOD1`, `TreeLod1` or `t_LOD1_Bark_0`.
pub struct LevelName<'a> {
    before: &'a str,
    pub level: u32,
    after: &'a str,
}

impl<'a> LevelName<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        name.to_ascii_lowercase().rmatch_indices("lod").find_map(|(at, _)| Self::at(name, at))
    }

    /// `None` unless the "lod" at `start` is a word of its own, with a number.
    fn at(name: &'a str, start: usize) -> Option<Self> {
        let (before, word) = name.split_at(start);
        let continues_word = |last: char| {
            last.is_alphabetic() && (last.is_uppercase() || word.starts_with(char::is_lowercase))
        };
        let number = word[3..].strip_prefix(['_', '-', ' ']).unwrap_or(&word[3..]);
        let after = number.trim_start_matches(|c: char| c.is_ascii_digit());
        if before.ends_with(continues_word) || after.starts_with(char::is_lowercase) {
            return None;
        }
        let level = number[..number.len() - after.len()].parse().ok()?;
        Some(Self { before: before.strip_suffix(SEPARATORS).unwrap_or(before), level, after })
    }

    /// The name without its level. Blender's copy `Trunk_LOD2.001` is a level of `Trunk.001`.
    pub fn stem(&self) -> String {
        match self.before {
            "" => self.after.trim_start_matches(SEPARATORS).to_owned(),
            before => format!("{before}{}", self.after),
        }
    }

    /// If it names one part of a level, the whole: `t` for `t_LOD1_Bark_0`.
    pub fn whole(&self) -> Option<&'a str> {
        let is_part = self.after.contains(char::is_alphabetic) && !self.before.is_empty();
        is_part.then_some(self.before)
    }
}

/// A name's stem and level number.
pub fn split_name(name: &str) -> (String, Option<u32>) {
    match LevelName::parse(name) {
        Some(name) => (name.stem(), Some(name.level)),
        None => (name.to_owned(), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_is_a_word_of_its_own_with_a_number() {
        let levels = [
            ("Trunk_LOD2", "Trunk", 2),
            ("Trunk_LOD2.001", "Trunk.001", 2),
            ("t-lod1", "t", 1),
            ("LOD1", "", 1),
            ("LOD_3_Tree", "Tree", 3),
            ("t_LOD1_Bark_0", "t_Bark_0", 1),
            ("TreeLod1", "Tree", 1),
            ("Ель lod 02", "Ель", 2),
            ("Melody_LOD1_lodge", "Melody_lodge", 1),
        ];
        for (name, stem, level) in levels {
            assert_eq!(split_name(name), (stem.into(), Some(level)), "{name}");
        }
        for name in ["Melody1", "explode2", "Clod1", "CLOD_1", "Lodge2", "Tree_LOD", "lod2nd"] {
            assert_eq!(split_name(name), (name.into(), None));
        }
    }
}
