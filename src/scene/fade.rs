//! The level of one instance, from frame to frame.

use super::Group;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct LevelState {
    pub level: u8,
    /// The level that it is fading from, and for how many more frames.
    from: u8,
    left: u16,
}

/// One level of one instance, as a frame draws it.
#[derive(Clone, Copy)]
pub(super) struct FadeLayer {
    pub body: usize,
    pub level: u8,
    pub is_leaving: bool,
}

impl FadeLayer {
    /// Among the layers of its instance.
    pub fn index(self) -> usize {
        if self.is_leaving { 1 } else { 0 }
    }
}

impl LevelState {
    pub fn settled(level: u8) -> Self {
        Self { level, from: level, left: 0 }
    }

    /// A fade runs to its end before the next begins, since cutting it short would pop.
    #[inline]
    pub fn next(self, wanted: u8, group: &Group) -> Self {
        match self.left {
            2.. => Self { left: self.left - 1, ..self },
            0 if wanted != self.level && group.shape(wanted) != group.shape(self.level) => {
                Self { level: wanted, from: self.level, left: group.fade }
            }
            0 => Self::settled(wanted),
            1 => Self::settled(self.level),
        }
    }

    pub fn is_fading(self) -> bool {
        self.left > 0
    }

    /// How much of its level shows.
    pub fn share(self, group: &Group) -> f32 {
        1.0 - f32::from(self.left) / f32::from(group.fade + 1)
    }

    #[inline]
    pub fn layers(self, body: usize) -> impl Iterator<Item = FadeLayer> {
        let leaving =
            self.is_fading().then_some(FadeLayer { body, level: self.from, is_leaving: true });
        [FadeLayer { body, level: self.level, is_leaving: false }].into_iter().chain(leaving)
    }
}
