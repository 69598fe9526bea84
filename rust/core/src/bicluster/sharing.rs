//! How many meters one pattern shares with each of 256 others, all counted at once.
//!
//! For each meter there is the set of the patterns that have it. Adding up the sets of a pattern's
//! own meters takes time in proportion to those, and not to the town. The counts are kept in binary,
//! with a set for each digit.

use super::planes::{self, Bits};

/// The digits of a count.
const DIGITS: usize = 12;
/// The most meters that can be counted.
pub(super) const MOST_METERS: usize = (1 << DIGITS) - 1;

/// A number for each of the patterns, lowest digit first.
#[derive(Clone, Copy)]
struct Counts([Bits; DIGITS]);

impl Counts {
    const ZERO: Self = Self([Bits::NONE; DIGITS]);

    #[inline(always)]
    fn all(count: usize) -> Self {
        let mut counts = Self::ZERO;
        for (place, digit) in counts.0.iter_mut().enumerate() {
            *digit = if count >> place & 1 == 1 { !Bits::NONE } else { Bits::NONE };
        }
        counts
    }

    /// Adds 1 at a digit, for some of the patterns.
    #[inline(always)]
    fn add(&mut self, place: usize, mut carry: Bits) {
        for digit in &mut self.0[place..] {
            let overflow = *digit & carry;
            *digit = *digit ^ carry;
            carry = overflow;
        }
    }

    /// Adds 1 at a digit for each of two sets, and returns what is carried to the next.
    #[inline(always)]
    fn add_two(&mut self, place: usize, first: Bits, second: Bits) -> Bits {
        let either = first ^ second;
        let carry = (first & second) | (either & self.0[place]);
        self.0[place] = self.0[place] ^ either;
        carry
    }

    #[inline(always)]
    fn at_least(&self, other: &Self) -> Bits {
        let mut reach = !Bits::NONE;
        for (&ours, &theirs) in self.0.iter().zip(&other.0) {
            reach = (ours & !theirs) | (reach & !(ours ^ theirs));
        }
        reach
    }
}

/// Up to [`Bits::ROWS`] patterns, by meter.
pub(super) struct Sharing {
    patterns_of_meter: Vec<Bits>,
    /// For each pattern, the shared meters that are enough whatever the other's size.
    enough: Counts,
}

impl Sharing {
    /// Takes each pattern's meters and its `enough`.
    pub fn of<'a>(n_meters: usize, patterns: impl Iterator<Item = (&'a [Bits], usize)>) -> Self {
        let mut sharing =
            Self { patterns_of_meter: vec![Bits::NONE; n_meters], enough: Counts::ZERO };
        for (lane, (meters, enough)) in patterns.enumerate() {
            for meter in planes::rows(meters) {
                planes::insert(&mut sharing.patterns_of_meter[meter..], lane);
            }
            for place in (0..DIGITS).filter(|place| enough.min(MOST_METERS) >> place & 1 == 1) {
                planes::insert(&mut sharing.enough.0[place..], lane);
            }
        }
        sharing
    }

    /// The patterns that have their own `enough` of up to [`MOST_METERS`] meters, or this many.
    #[inline(always)]
    pub fn with_enough_of(&self, meters: &[usize], enough: usize) -> Bits {
        let mut counts = Counts::ZERO;
        let (eights, rest) = meters.as_chunks::<8>();
        // Eight sets make one carry into the fourth digit (Harley and Seal's adder).
        for eight in eights {
            let mut fours = [Bits::NONE; 2];
            for (carry, &[a, b, c, d]) in fours.iter_mut().zip(eight.as_chunks().0) {
                let first = counts.add_two(0, self.patterns_of_meter[a], self.patterns_of_meter[b]);
                let second =
                    counts.add_two(0, self.patterns_of_meter[c], self.patterns_of_meter[d]);
                *carry = counts.add_two(1, first, second);
            }
            let carry = counts.add_two(2, fours[0], fours[1]);
            counts.add(3, carry);
        }
        for &meter in rest {
            counts.add(0, self.patterns_of_meter[meter]);
        }
        counts.at_least(&self.enough) | counts.at_least(&Counts::all(enough))
    }
}
