//! Finding an item of a list by its id.

use hashbrown::HashTable;

use crate::model::Digest;

/// Each grows on its own, so growing never takes a frame's time or twice the memory.
const TABLES: usize = 32;

/// Most lists are shorter, and filling one table takes far fewer allocations than filling them all.
const MAX_IN_ONE_TABLE: usize = 8192;
const SMALL_GROWTH: usize = 7;

/// Positions in a list, by the ids of the items there.
///
/// It keeps no ids of its own: `id_at` gives that of the item at a position.
#[derive(Clone, Debug)]
pub enum DigestIndex<P> {
    Small(HashTable<P>),
    Large(Box<[HashTable<P>; TABLES]>),
}

impl<P> Default for DigestIndex<P> {
    fn default() -> Self {
        Self::Small(HashTable::new())
    }
}

impl<P: Copy> DigestIndex<P> {
    pub fn find(&self, id: Digest, id_at: impl Fn(P) -> Digest) -> Option<P> {
        let table = match self {
            Self::Small(table) => table,
            Self::Large(tables) => &tables[table_of(id)],
        };
        table.find(id.0, |&known| id_at(known) == id).copied()
    }

    /// Replaces any earlier position of this id. The item need not be in the list yet.
    pub fn insert(&mut self, id: Digest, position: P, id_at: impl Fn(P) -> Digest) {
        if let Self::Small(table) = self
            && table.len() == MAX_IN_ONE_TABLE
        {
            let mut tables: Box<[HashTable<P>; TABLES]> = Box::default();
            for &known in &*table {
                let id = id_at(known);
                tables[table_of(id)].insert_unique(id.0, known, |&other| id_at(other).0);
            }
            *self = Self::Large(tables);
        }

        let table = match self {
            Self::Small(table) => {
                // Growing looks up every id again, and a small table can afford to do so seldom.
                if table.len() == table.capacity() {
                    let room =
                        (SMALL_GROWTH * table.len()).clamp(1, MAX_IN_ONE_TABLE - table.len());
                    table.reserve(room, |&known| id_at(known).0);
                }
                table
            }
            Self::Large(tables) => &mut tables[table_of(id)],
        };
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
    fn every_position_is_found_after_the_index_has_grown_large() {
        let ids: Vec<_> = (0..2 * MAX_IN_ONE_TABLE).map(Digest::of).collect();
        let id_at = |position: usize| ids[position];

        let mut index = DigestIndex::default();
        for (position, &id) in ids.iter().enumerate() {
            assert_eq!(index.find(id, id_at), None);
            index.insert(id, position, id_at);
        }
        for (position, &id) in ids.iter().enumerate() {
            assert_eq!(index.find(id, id_at), Some(position));
        }
    }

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
