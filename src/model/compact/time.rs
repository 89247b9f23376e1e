//! An optional time in 7 bytes, where an `Option` takes 16.

use crate::timestamp::Timestamp;

/// A million years in milliseconds, which is far beyond any calendar.
const LIMIT: i64 = (1 << 55) - 1;

/// A time or none. Zero is none, and times count from 1 at `-LIMIT`.
#[derive(Clone, Copy, Debug, Default)]
pub struct PackedTime([u8; 7]);

impl PackedTime {
    pub fn get(self) -> Option<Timestamp> {
        let mut bytes = [0; 8];
        bytes[..7].copy_from_slice(&self.0);

        let count = i64::from_le_bytes(bytes);
        (count != 0).then(|| Timestamp(count - 1 - LIMIT))
    }
}

impl From<Option<Timestamp>> for PackedTime {
    fn from(time: Option<Timestamp>) -> Self {
        let count = time.map_or(0, |Timestamp(at)| at.clamp(-LIMIT, LIMIT) + LIMIT + 1);
        let [low @ .., _] = count.to_le_bytes();
        Self(low)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_comes_back_as_it_was() {
        let year_9999 = 253_402_207_200_000;
        let times = [-LIMIT, -1, 0, 1, year_9999, LIMIT].map(|at| Some(Timestamp(at)));

        for time in times.into_iter().chain([None]) {
            assert_eq!(PackedTime::from(time).get(), time);
        }
    }
}
