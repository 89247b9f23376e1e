//! Sharing the sidebar's rows among its sections.

/// A blank row follows every section but the last.
const GAP: usize = 1;

/// The heights at which a section is worth showing.
#[derive(Clone, Copy, Default)]
pub struct Wish {
    /// Zero for a section that has nothing to show.
    pub least: usize,
    /// It gets no more than this while any section wants more.
    pub enough: usize,
    pub most: usize,
}

impl Wish {
    pub fn exactly(height: usize) -> Self {
        Self {
            least: height,
            enough: height,
            most: height,
        }
    }

    /// A heading over `count` rows, of which a few are better than none.
    pub fn list(count: usize, enough: usize, most: usize) -> Self {
        if count == 0 {
            return Self::default();
        }
        Self {
            least: 1 + count.min(2),
            enough: 1 + count.min(enough),
            most: 1 + count.min(most),
        }
    }
}

/// The height of each section, given the most important first. One that does not fit gets zero.
pub fn share_out<const N: usize>(wishes: [Wish; N], rows: usize) -> [usize; N] {
    let mut left = rows + GAP;
    let mut heights = [0; N];
    for (height, wish) in heights.iter_mut().zip(wishes) {
        if wish.least > 0 && wish.least + GAP <= left {
            *height = wish.least;
            left -= wish.least + GAP;
        }
    }

    grow(&mut heights, wishes.map(|wish| wish.enough), &mut left);
    grow(&mut heights, wishes.map(|wish| wish.most), &mut left);
    heights
}

/// What sections of these heights leave of `rows`.
pub fn rows_left(heights: &[usize], rows: usize) -> usize {
    let shown = heights.iter().filter(|&&height| height > 0);
    let taken: usize = shown.map(|height| height + GAP).sum();
    (rows + GAP).saturating_sub(taken)
}

/// Gives the sections that are shown one more row each, in turn, up to their limits.
fn grow<const N: usize>(heights: &mut [usize; N], limits: [usize; N], left: &mut usize) {
    loop {
        let before = *left;
        for (height, limit) in heights.iter_mut().zip(limits) {
            if *left > 0 && (1..limit).contains(height) {
                *height += 1;
                *left -= 1;
            }
        }
        if *left == before {
            return;
        }
    }
}
