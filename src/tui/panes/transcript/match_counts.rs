//! How many matches each row has, in a form that answers at once however many rows have any.

/// A row that has matches.
#[derive(Clone, Copy)]
struct Matched {
    /// Its index.
    row: u32,
    /// The matches in it and in all rows above it.
    so_far: usize,
}

/// The rows with matches, in order. Changes are quick at the end, which is where they happen.
#[derive(Default)]
pub struct MatchCounts(Vec<Matched>);

impl MatchCounts {
    pub fn total(&self) -> usize {
        self.0.last().map_or(0, |last| last.so_far)
    }

    /// How many of the rows with matches lie above this row.
    fn position(&self, row: usize) -> usize {
        self.0.partition_point(|other| (other.row as usize) < row)
    }

    fn last_above(&self, row: usize) -> Option<Matched> {
        self.0[..self.position(row)].last().copied()
    }

    pub fn above(&self, row: usize) -> usize {
        self.last_above(row).map_or(0, |above| above.so_far)
    }

    pub fn of(&self, row: usize) -> usize {
        self.above(row + 1) - self.above(row)
    }

    pub fn set(&mut self, row: usize, count: usize) {
        let old = self.of(row);
        let matched = (count > 0).then(|| Matched {
            row: row as u32,
            so_far: self.above(row) + count,
        });

        let own = self.position(row)..self.position(row + 1);
        for later in &mut self.0[own.end..] {
            later.so_far = later.so_far + count - old;
        }
        self.0.splice(own, matched);
    }

    pub fn add(&mut self, row: usize, count: usize) {
        if self.0.last().is_some_and(|last| last.row as usize >= row) {
            self.set(row, self.of(row) + count);
        } else if count > 0 {
            let so_far = self.total() + count;
            self.0.push(Matched {
                row: row as u32,
                so_far,
            });
        }
    }

    /// The first row with a match, from this one on.
    pub fn first_row_from(&self, row: usize) -> Option<usize> {
        Some(self.0.get(self.position(row))?.row as usize)
    }

    pub fn last_row_above(&self, row: usize) -> Option<usize> {
        Some(self.last_above(row)?.row as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counts_are_those_of_a_plain_list() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut counts = MatchCounts::default();
        let mut plain = [0; 12];

        for _ in 0..500 {
            let row = random.usize(..plain.len());
            let count = random.usize(..3);
            if random.bool() {
                counts.add(row, count);
                plain[row] += count;
            } else {
                counts.set(row, count);
                plain[row] = count;
            }

            for row in 0..plain.len() {
                let has_any = |other: &usize| plain[*other] > 0;
                assert_eq!(counts.of(row), plain[row]);
                assert_eq!(counts.above(row), plain[..row].iter().sum::<usize>());
                assert_eq!(counts.first_row_from(row), (row..plain.len()).find(has_any));
                assert_eq!(counts.last_row_above(row), (0..row).rfind(has_any));
            }
        }
    }
}
