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
/// A find of other meters may still have this share of an earlier one's.
const MOST_SHARED_BY_CHANCE: f32 = 0.3;
const WEEKEND_DAYS: usize = 2;
const WEEK_DAYS: usize = 7;

/// An event before its amounts are measured.
#[derive(Debug, Clone)]
pub(super) struct Find {
    pub window: Window,
    /// As far as it may have gone on unseen.
    pub with_gaps: Window,
    /// In the order of the rows.
    pub members: Vec<usize>,
    pub outline: Outline,
    /// On which it was found.
    pub scale: Scale,
    /// The members' mean residual, positive in the window's direction.
    pub size: f32,
    pub p_value: f64,
}

/// What a find is to an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// Another happening.
    Apart,
    /// More of the same.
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

    /// The share of its members that are in another.
    fn share_in(&self, other: &Self) -> f32 {
        self.members.iter().filter(|&&meter| other.has(meter)).count() as f32
            / self.members.len() as f32
    }

    /// How far apart the two starts are, or the two ends if those are nearer.
    fn nearest_edges(&self, other: &Self) -> usize {
        let starts = self.window.start.abs_diff(other.window.start);
        starts.min(self.window.stop.abs_diff(other.window.stop))
    }

    fn has_dates_of_its_own(&self, other: &Self) -> bool {
        let are_exact = self.outline.is_exact && other.outline.is_exact;
        are_exact && self.nearest_edges(other) >= LEAST_DIFFERENCE_OF_DATES
    }

    pub fn relation_to(&self, earlier: &Self, settings: &Settings) -> Relation {
        let pair = Pair {
            own: self,
            earlier,
            settings,
            is_same_way: self.window.direction == earlier.window.direction,
            overlaps: self.window.overlap(earlier.window) > 0,
            is_long: Scale::of(self.window.length(), settings.short) == Scale::Long,
            is_earlier_long: Scale::of(earlier.window.length(), settings.short) == Scale::Long,
            has_its_members: self.share_in(earlier) > 0.5,
            is_faint: self.size < earlier.size / 2.0,
        };
        pair.relation()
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

/// A find and an earlier one.
struct Pair<'a> {
    own: &'a Find,
    earlier: &'a Find,
    settings: &'a Settings,
    is_same_way: bool,
    overlaps: bool,
    is_long: bool,
    is_earlier_long: bool,
    /// Whether most of the find's members are the earlier one's.
    has_its_members: bool,
    is_faint: bool,
}

impl Pair<'_> {
    fn relation(&self) -> Relation {
        if self.is_on_like_dates() || self.goes_on() {
            let is_weighty = self.own.weight() >= LEAST_WEIGHT_OF_A_PIECE * self.earlier.weight();
            return match (is_weighty, self.would_be_a_chain()) {
                (true, false) => Relation::Piece,
                (true, true) if !self.overlaps => Relation::Apart,
                _ => Relation::Echo,
            };
        }
        let is_echo = self.is_a_contrast()
            || self.is_a_ripple()
            || self.is_a_phase()
            || self.is_the_peak()
            || self.is_the_other_season();
        if is_echo { Relation::Echo } else { Relation::Apart }
    }

    /// Others who left a little sooner, or came back later.
    fn is_on_like_dates(&self) -> bool {
        let is_gradual = self.own.outline.is_gradual();
        let most_ratio =
            if is_gradual { MOST_RATIO_OF_A_GRADUAL_PIECE } else { MOST_RATIO_OF_LENGTHS };
        let touches = self.own.window.distance(self.earlier.window) == 0;
        touches
            && are_alike(self.own.window, self.earlier.window, most_ratio)
            && !self.own.has_dates_of_its_own(self.earlier)
    }

    /// The same meters' slow start or return, or the rest after a weekend or a gap.
    fn goes_on(&self) -> bool {
        self.is_beside() && self.is_same_way && self.is_long == self.is_earlier_long
    }

    fn is_beside(&self) -> bool {
        let own = self.own.window;
        let other = self.earlier.window;
        let weekend = WEEKEND_DAYS * self.settings.cycle / WEEK_DAYS;
        let reach = weekend.max(own.length().min(other.length()) / MOST_RATIO_OF_LENGTHS);
        let is_near = self.own.with_gaps.distance(other) <= reach;
        is_near && self.has_its_members && !other.encloses(own) && !own.encloses(other)
    }

    /// Warm spells follow each other all summer, and are not one long event.
    fn would_be_a_chain(&self) -> bool {
        let start = self.own.window.start.min(self.earlier.window.start);
        let stop = self.own.window.stop.max(self.earlier.window.stop);
        self.earlier.scale == Scale::Short
            && !self.is_long
            && stop - start > 2 * self.settings.short
    }

    /// The "rise" beside a closure.
    fn is_a_contrast(&self) -> bool {
        let is_close =
            !self.overlaps && self.own.window.distance(self.earlier.window) <= self.settings.short;
        (self.is_long && self.is_beside()) || (is_close && self.is_faint && !self.is_same_way)
    }

    /// A running median is unsure for some days on either side of a step.
    fn is_a_ripple(&self) -> bool {
        let own = self.own.window;
        let Find { window: other, outline, .. } = self.earlier;
        let is_at = |edge: usize| {
            own.start <= edge + self.settings.short && edge <= own.stop + self.settings.short
        };
        let begins_with_it = self.has_its_members && own.start <= other.start + 1;
        let is_at_start = is_at(other.start) && (outline.begins_at_once || begins_with_it);
        let is_at_end = is_at(other.stop) && outline.ends_at_once;
        let is_of_others =
            self.own.outline.is_exact && self.own.share_in(self.earlier) < MOST_SHARED_BY_CHANCE;
        self.is_earlier_long && !self.is_long && (is_at_start || is_at_end) && !is_of_others
    }

    /// The deepest or the mildest part of a long event.
    fn is_a_phase(&self) -> bool {
        let shares_an_edge = self.own.nearest_edges(self.earlier) <= self.settings.short / 2;
        let stands_out =
            self.own.outline.is_clear_cut() && !(shares_an_edge && self.has_its_members);
        self.is_long && self.overlaps && !stands_out && (self.is_same_way || self.has_its_members)
    }

    /// The height of a season.
    fn is_the_peak(&self) -> bool {
        let is_in_a_season =
            self.earlier.window.encloses(self.own.window) && !self.earlier.outline.begins_at_once;
        is_in_a_season
            && self.is_same_way
            && self.has_its_members
            && self.own.size < self.earlier.size
    }

    /// The winter that goes with a summer.
    fn is_the_other_season(&self) -> bool {
        let are_seasons = self.earlier.outline.is_gradual() && !self.own.outline.is_clear_cut();
        let are_opposite = self.is_long && self.is_earlier_long && !self.is_same_way;
        are_opposite && self.has_its_members && (are_seasons || self.is_faint)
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
