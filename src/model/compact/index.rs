//! Finding an item of a list by its id.

use hashbrown::HashTable;

use crate::model::Digest;

/// Each grows on its own, so growing never takes a frame's time or twice the memory.
const TABLES: usize = 32;

/// Positions in a list, by the ids of the items there.
///
/// It keeps no ids of its own: `id_at` gives that of the item at a position.
#[derive(Clone, Debug, Default)]
pub struct DigestIndex<P> {
    tables: [HashTable<P>; TABLES],
}

impl<P: Copy> DigestIndex<P> {
    pub fn find(&self, id: Digest, id_at: impl Fn(P) -> Digest) -> Option<P> {
        let table = &self.tables[table_of(id)];
        table.find(id.0, |&known| id_at(known) == id).copied()
    }

    /// Replaces any earlier position of this id. The item need not be in the list yet.
    pub fn insert(&mut self, id: Digest, position: P, id_at: impl Fn(P) -> Digest) {
        let table = &mut self.tables[table_of(id)];
        table
            .entry(id.0, |&known| id_at(known) == id, |&known| id_at(known).0)
            .insert(position);
    }
}

/// Tables with equal shares would all fill at once. By the square root, the last gets twice the first's.
fn table_of(Digest(digest): Digest) -> usize {
    const FIRST_SQUARE: u16 = (TABLES * TABLES) as u16;

    // A table itself goes by the lowest and the highest bits.
    let middle_bits = (digest >> 32) as u16;
    let square = FIRST_SQUARE + middle_bits % (3 * FIRST_SQUARE);
    usize::from(square.isqrt()) - TABLES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_has_a_share_and_they_span_a_doubling() {
        let mut shares = [0; TABLES];
        for middle_bits in 0..=u64::from(u16::MAX) {
            shares[table_of(Digest(middle_bits << 32))] += 1;
        }

        assert!(shares.iter().all(|&share| share > 0));
        assert_eq!((shares[TABLES - 1] * 10 / shares[0] + 5) / 10, 2);
    }
}
