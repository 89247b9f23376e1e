//! The ways to move through a list or a text.

/// Towards the end, or towards the start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Back,
}

impl Direction {
    /// One step this way.
    pub fn step(self) -> isize {
        match self {
            Self::Forward => 1,
            Self::Back => -1,
        }
    }

    /// The index beside `index` in a ring of `len` items.
    pub fn cycle(self, index: usize, len: usize) -> usize {
        match self {
            Self::Forward => (index + 1) % len,
            Self::Back => (index + len - 1) % len,
        }
    }
}

/// A move of a cursor or a view. Negative counts go up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Lines(isize),
    Pages(isize),
    Start,
    End,
}

impl Motion {
    /// Where it takes the cursor of a list that has `len` rows and shows `height` of them.
    pub fn applied_to(self, cursor: usize, len: usize, height: usize) -> usize {
        let target = match self {
            Self::Lines(count) => cursor.saturating_add_signed(count),
            Self::Pages(count) => cursor.saturating_add_signed(count * page_lines(height)),
            Self::Start => 0,
            Self::End => len,
        };
        target.min(len.saturating_sub(1))
    }
}

/// How far a page scrolls. Two lines of the page before stay in view.
pub fn page_lines(height: usize) -> isize {
    height.saturating_sub(2).max(1) as isize
}
