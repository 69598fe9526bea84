//! Whether a find is a new happening, or a piece or an echo of an earlier one.

use super::Settings;
use super::dates::Outline;
use super::window::{Scale, Window};

/// Two windows of which one is over so many times as long cannot be one happening, as a bank
/// holiday is no part of a closure of months.
const MOST_RATIO_OF_LENGTHS: usize = 4;
/// A change that neither begins nor ends at once has no dates to set it apart.
const MOST_RATIO_OF_A_GRADUAL_PIECE: usize = 10;
/// Dates that are fewer columns apart may be the same dates.
const LEAST_DIFFERENCE_OF_DATES: usize = 2;
/// A fainter piece is a part of the slow start or return, and would only dilute the event.
const LEAST_WEIGHT_OF_A_PIECE: f32 = 0.5;
const WEEKEND_DAYS: usize = 2;
const WEEK_DAYS: usize = 7;

/// An event before its amounts are measured.
#[derive(Debug, Clone)]
pub(super) struct Find {
    pub window: Window,
    /// In the order of the rows.
    pub members: Vec<usize>,
    pub outline: Outline,
    /// The members' mean residual, positive in the window's direction.
    pub size: f32,
    pub p_value: f64,
}

/// What a find is to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// Another happening.
    Apart,
    /// More of the same: others who left a little sooner, or came back later.
    Piece,
    /// Only a consequence of how the earlier one was cut out.
    Echo,
}

impl Find {
    pub fn has(&self, meter: usize) -> bool {
        self.members.binary_search(&meter).is_ok()
    }

    fn weight(&self) -> f32 {
        self.size * self.members.len() as f32
    }

    fn is_mostly_of(&self, other: &Self) -> bool {
        2 * self.members.iter().filter(|&&meter| other.has(meter)).count() > self.members.len()
    }

    fn has_dates_of_its_own(&self, other: &Self) -> bool {
        let least = self
            .window
            .start
            .abs_diff(other.window.start)
            .min(self.window.stop.abs_diff(other.window.stop));
        self.outline.is_exact && other.outline.is_exact && least >= LEAST_DIFFERENCE_OF_DATES
    }

    pub fn relation_to(&self, earlier: &Self, settings: &Settings) -> Relation {
        let (own, other) = (self.window, earlier.window);
        let is_same_way = own.direction == other.direction;
        let is_long = Scale::of(own.length(), settings.short) == Scale::Long;
        let is_in_long = Scale::of(other.length(), settings.short) == Scale::Long;
        let is_faint = self.size < earlier.size / 2.0;
        let overlaps = own.overlap(other) > 0;

        let most_ratio = if self.outline.is_gradual() {
            MOST_RATIO_OF_A_GRADUAL_PIECE
        } else {
            MOST_RATIO_OF_LENGTHS
        };
        let piece = if self.weight() >= LEAST_WEIGHT_OF_A_PIECE * earlier.weight() {
            Relation::Piece
        } else {
            Relation::Echo
        };
        if are_alike(own, other, most_ratio)
            && own.distance(other) == 0
            && !self.has_dates_of_its_own(earlier)
        {
            return piece;
        }
        let weekend = WEEKEND_DAYS * settings.cycle / WEEK_DAYS;
        let is_near = own.distance(other)
            <= weekend.max(own.length().min(other.length()) / MOST_RATIO_OF_LENGTHS);
        let is_beside =
            is_near && !other.encloses(own) && !own.encloses(other) && self.is_mostly_of(earlier);
        // The same meters' slow start or slow return, or the rest of it after a weekend.
        if is_beside && is_same_way && is_long == is_in_long {
            return piece;
        }
        // The "rise" beside a closure.
        let is_close = !overlaps && own.distance(other) <= settings.short;
        let is_contrast = (is_beside && is_long) || (is_close && is_faint && !is_same_way);
        // A running median is unsure for some days on either side of a step.
        let is_at =
            |edge: usize| own.start <= edge + settings.short && edge <= own.stop + settings.short;
        let is_at_a_step = (earlier.outline.begins_at_once && is_at(other.start))
            || (earlier.outline.ends_at_once && is_at(other.stop));
        let is_ripple = is_in_long
            && !is_long
            && is_at_a_step
            && (!self.outline.is_exact || self.is_mostly_of(earlier));
        // The deepest or the mildest part of a long event.
        let shares_an_edge = own.start.abs_diff(other.start).min(own.stop.abs_diff(other.stop))
            <= settings.short / 2;
        let stands_out =
            self.outline.is_clear_cut() && !(shares_an_edge && self.is_mostly_of(earlier));
        let is_phase =
            is_long && overlaps && !stands_out && (is_same_way || self.is_mostly_of(earlier));
        // The height of a season.
        let is_peak = other.encloses(own)
            && is_same_way
            && !earlier.outline.begins_at_once
            && self.size < earlier.size
            && self.is_mostly_of(earlier);
        // The winter that goes with a summer.
        let are_seasons = is_long
            && is_in_long
            && (is_faint || (earlier.outline.is_gradual() && !self.outline.is_clear_cut()));
        let is_other_season = are_seasons && !is_same_way && self.is_mostly_of(earlier);
        if is_contrast || is_ripple || is_phase || is_peak || is_other_season {
            Relation::Echo
        } else {
            Relation::Apart
        }
    }

    /// Takes in the dates and the members of a piece.
    pub fn absorb(&mut self, piece: Self) {
        if piece.window.start < self.window.start {
            self.window.start = piece.window.start;
            self.outline.begins_at_once = piece.outline.begins_at_once;
        }
        if piece.window.stop > self.window.stop {
            self.window.stop = piece.window.stop;
            self.outline.ends_at_once = piece.outline.ends_at_once;
        }
        self.members.extend(piece.members);
        self.members.sort_unstable();
        self.members.dedup();
        self.outline.is_exact = false;
        self.p_value = self.p_value.min(piece.p_value);
    }
}

/// Whether two windows go the same way and have like lengths.
fn are_alike(one: Window, other: Window, most_ratio: usize) -> bool {
    let shorter = one.length().min(other.length());
    let longer = one.length().max(other.length());
    one.direction == other.direction && longer <= most_ratio * shorter
}

/// Whether two windows are alike, and share most of the shorter.
pub(super) fn covers_again(one: Window, other: Window) -> bool {
    are_alike(one, other, MOST_RATIO_OF_LENGTHS)
        && 2 * one.overlap(other) > one.length().min(other.length())
}
