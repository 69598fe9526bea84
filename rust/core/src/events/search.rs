//! Taking the significant windows one by one, the long ones first.
//!
//! A window is polled again when its turn comes, on courses from which all earlier finds are
//! removed. An echo, such as the "rise" beside a closure, has mostly lost its score by then.

use super::common::{caution, small_shifts, with_nearly_everyone};
use super::course::Course;
use super::dates::{EDGES_IN_A_LENGTH, MARGINS_IN_A_LENGTH, Witnesses, n_steps_beyond_chance};
use super::members::{Poll, without_the_faint};
use super::pieces::{Find, Relation, covers_again};
use super::scan::{Candidate, Chance, Scan};
use super::window::{Scale, Window};
use super::{FEWEST_MEMBERS, Settings, Usage};
use crate::{Job, Result};

/// The part of alpha that long events get. There are far fewer ways to place one.
const ALPHA_OF_LONG: f64 = 0.2;
/// Rotations are no fair copy of a window beside an end or a gap, where each meter's own season is
/// misjudged. So it must pass this part of alpha.
const ALPHA_AT_AN_EDGE: f64 = 0.1;
/// The readings' length divided by this is the least that can show the meters' ordinary state.
const ORDINARY_PARTS_IN_ALL: usize = 8;
/// So many windows of each scale are tried for every so many columns. A city shares some small
/// thing on most days, and each try is a pass over all meters.
const MOST_TRIES: usize = 20;
const COLUMNS_OF_MOST_TRIES: usize = 365;
/// Fewer meters than these get as many more tries, which cost no more.
const METERS_OF_MOST_TRIES: usize = 900;
const METERS_PER_TASK: usize = 256;

pub(super) struct Outcome {
    pub found: Vec<Find>,
    /// Whether every significant window was tried.
    pub is_complete: bool,
}

pub(super) fn find(usage: &Usage, settings: &Settings, job: &Job) -> Result<Outcome> {
    let mut courses = job.map_ranges(usage.n_meters(), METERS_PER_TASK, |meters| {
        Ok(meters.map(|meter| Course::of(usage.row(meter), settings, job)).collect())
    })?;
    let long_courses =
        settings.with_long.then(|| courses.iter().map(Course::on_long_scale).collect());
    change_each(&mut courses, job, |_, course| course.forgive_passing_rhythm(settings.cycle, job))?;
    let weight = if settings.with_long { 1.0 - ALPHA_OF_LONG } else { 1.0 };
    let mut short = Search::new(courses, Scale::Short, weight, settings, job);
    let round = short.first_round()?;
    if let Some(courses) = long_courses {
        let mut long = Search::new(courses, Scale::Long, ALPHA_OF_LONG, settings, job);
        long.rivals = Some(Rivals { search: &short, candidates: round.candidates.clone() });
        let long_round = long.first_round()?;
        short.outcome = long.run(long_round)?;
    }
    short.run(round)
}

/// The windows of one scale that are to be tried, and what chance gives there.
struct Round {
    candidates: Vec<Candidate>,
    chance: Chance,
}

/// The short windows, as the long search sees them before any is tried.
///
/// A short event lends its sharp edge to each long window that begins or ends with it. In a city,
/// enough of its members are also low for the weeks after, by chance, to pass for a long event.
struct Rivals<'a> {
    search: &'a Search<'a>,
    candidates: Vec<Candidate>,
}

impl Rivals<'_> {
    /// Takes out the dates of a short event that lies at a long window's edge and explains more than it.
    ///
    /// Its dates are judged on the long `courses`, in which a lasting step leaves no ripple.
    fn take_stronger(
        &mut self,
        long: Window,
        score: f32,
        courses: &[Course],
    ) -> Result<Option<Window>> {
        let is_at_an_edge = |short: Window| {
            short.distance(long) == 0 && (short.start <= long.start || short.stop >= long.stop)
        };
        let mut stronger = self.candidates.iter().take_while(|rival| rival.score > score);
        let Some(&Candidate { window: first, .. }) =
            stronger.find(|rival| is_at_an_edge(rival.window))
        else {
            return Ok(None);
        };
        self.candidates.retain(|rival| rival.window.overlap(first) == 0);
        let Search { settings, job, .. } = self.search;
        let members = self.search.poll(first)?.members;
        if members.len() < FEWEST_MEMBERS {
            return Ok(None);
        }
        let witnesses = Witnesses::of(courses, &members);
        let window = witnesses.refine(first, settings, job);
        let is_short = Scale::of(window.length(), settings.short) == Scale::Short;
        Ok((is_short && witnesses.outline(window).is_clear_cut()).then_some(window))
    }
}

/// What the meters say of a window.
struct Support {
    score: f32,
    members: Vec<usize>,
    n_measured: usize,
}

/// The search of one scale.
struct Search<'a> {
    courses: Vec<Course>,
    scale: Scale,
    /// Its part of alpha.
    weight: f64,
    /// Whether a column is outside all long events.
    ordinary: Vec<bool>,
    outcome: Outcome,
    tries_left: usize,
    /// Only the long search has any.
    rivals: Option<Rivals<'a>>,
    settings: &'a Settings,
    job: &'a Job,
}

impl<'a> Search<'a> {
    fn new(
        courses: Vec<Course>,
        scale: Scale,
        weight: f64,
        settings: &'a Settings,
        job: &'a Job,
    ) -> Self {
        let ordinary = vec![true; courses[0].residuals.len()];
        let for_the_meters = MOST_TRIES.max(MOST_TRIES * METERS_OF_MOST_TRIES / courses.len());
        let tries_left =
            for_the_meters.max(for_the_meters * ordinary.len() / COLUMNS_OF_MOST_TRIES);
        let outcome = Outcome { found: Vec::new(), is_complete: true };
        Self { courses, scale, weight, ordinary, outcome, tries_left, rivals: None, settings, job }
    }

    fn first_round(&mut self) -> Result<Round> {
        let scan = self.scan()?;
        let chance = scan.chance(self.settings, self.job)?;
        Ok(Round { candidates: scan.above(self.bound(&chance), self.settings.cycle), chance })
    }

    fn bound(&self, chance: &Chance) -> f32 {
        chance.bound(self.settings.alpha * self.weight)
    }

    fn run(mut self, round: Round) -> Result<Outcome> {
        let Round { candidates, chance } = round;
        let mut tried = Vec::new();
        self.take_all(candidates, &chance, &mut tried)?;

        // A long event hides others of the same meters, and an exact one those on like dates.
        let hides = |find: &&Find| {
            self.scale == Scale::Long || (find.outline.is_exact && find.window.length() > 2)
        };
        let hiding: Vec<Window> =
            self.outcome.found.iter().filter(hides).map(|find| find.window).collect();
        if !hiding.is_empty() && self.tries_left > 0 {
            tried.retain(|window| hiding.iter().all(|other| other.overlap(*window) == 0));
            let candidates = self.scan()?.above(self.bound(&chance), self.settings.cycle);
            self.take_all(candidates, &chance, &mut tried)?;
        }
        Ok(self.outcome)
    }

    fn scan(&mut self) -> Result<Scan> {
        let shifts = small_shifts(&self.courses);
        change_each(&mut self.courses, self.job, |_, course| course.forgive(&shifts))?;
        Scan::of(&self.courses, self.scale, self.settings, self.job)
    }

    fn poll(&self, window: Window) -> Result<Support> {
        let poll = Poll::of(&self.courses, window, self.settings, self.job)?;
        let members = without_the_faint(&self.courses, window, poll.members());
        let members = with_nearly_everyone(&self.courses, window, members);
        Ok(Support { score: poll.score(self.job), members, n_measured: poll.n_measured() })
    }

    fn describe(&self, window: Window, members: Vec<usize>, p_value: f64) -> Find {
        let witnesses = Witnesses::of(&self.courses, &members);
        let mut outline = witnesses.outline(window);
        let size = witnesses.size(window);
        if self.scale == Scale::Long {
            let reach = (window.length() / EDGES_IN_A_LENGTH).max(self.settings.short.div_ceil(2));
            let step = size * window.direction.sign();
            let is_common = |edge: usize, step: f32| {
                n_steps_beyond_chance(&self.courses, edge, reach, step)
                    >= members.len() as f32 / 3.0
            };
            outline.begins_at_once &= is_common(window.start, step);
            outline.ends_at_once &= is_common(window.stop, -step);
            outline.is_exact &= outline.is_clear_cut();
        }
        Find {
            window,
            scale: self.scale,
            with_gaps: witnesses.with_gaps(window, self.settings),
            size,
            members,
            outline,
            p_value,
        }
    }

    fn take_all(
        &mut self,
        candidates: Vec<Candidate>,
        chance: &Chance,
        tried: &mut Vec<Window>,
    ) -> Result<()> {
        let bound = self.bound(chance);
        for Candidate { window, score } in candidates {
            if tried.iter().any(|&other| covers_again(window, other)) {
                continue;
            }
            if self.tries_left == 0 {
                self.outcome.is_complete = false;
                break;
            }
            self.tries_left -= 1;
            tried.push(window);
            self.leave_out_rivals(window, score)?;
            let support = self.poll(window)?;
            if support.score <= bound {
                continue;
            }
            let p_value = chance.p_value(support.score) / self.weight;
            if let Some(find) = self.refined(window, support, p_value, bound)? {
                tried.push(find.window);
                self.place(find)?;
            }
        }
        Ok(())
    }

    fn leave_out_rivals(&mut self, long: Window, score: f32) -> Result<()> {
        while let Some(rivals) = &mut self.rivals
            && let Some(short) = rivals.take_stronger(long, score, &self.courses)?
        {
            self.leave_out_for_all(short)?;
        }
        Ok(())
    }

    /// Keeps a short event from propping up the long windows around it. In a city, even the members
    /// that a poll misses are enough for that.
    fn leave_out_for_all(&mut self, short: Window) -> Result<()> {
        change_each(&mut self.courses, self.job, |_, course| {
            course.leave_out(short, self.settings, self.job)
        })
    }

    /// Refines a window's dates and members, and returns it if it is an event of this scale.
    fn refined(
        &mut self,
        first: Window,
        support: Support,
        p_value: f64,
        bound: f32,
    ) -> Result<Option<Find>> {
        let mut members = support.members;
        if members.len() < FEWEST_MEMBERS {
            return Ok(None);
        }
        let mut window =
            Witnesses::of(&self.courses, &members).refine(first, self.settings, self.job);
        if self.scale == Scale::Long
            && Scale::of(window.length(), self.settings.short) == Scale::Short
        {
            // It will be found on the short scale.
            self.leave_out_for_all(window)?;
            return Ok(None);
        }
        if window != first {
            let again = self.poll(window)?;
            // A window that is very long, or lies over a gap, cannot be polled.
            let could_poll = 2 * again.n_measured > support.n_measured;
            if could_poll && again.score > bound / 2.0 {
                members = again.members;
            } else if could_poll {
                // Members that are chosen by their noise have led the dates astray.
                window = first;
            }
        }
        let find = self.describe(window, members, p_value);
        let outline = find.outline;
        // At an end of the readings or a gap every drift is at its furthest, and all who moved in or out
        // are absent. So only a step counts there.
        let [opens, closes] =
            Witnesses::of(&self.courses, &find.members).unseen_sides(window, self.settings);
        let is_drift = (opens && !outline.ends_at_once) || (closes && !outline.begins_at_once);
        // For a short window in a town, the doubts of its poll are guard enough.
        let may_drift = self.scale == Scale::Long || caution(self.courses.len()) > 0.5;
        let is_doubtful = (opens || closes) && p_value > ALPHA_AT_AN_EDGE * self.settings.alpha;
        let is_event =
            find.members.len() >= FEWEST_MEMBERS && !(is_drift && may_drift) && !is_doubtful;
        Ok(is_event.then_some(find))
    }

    /// Keeps a find as an event or as a piece of one, unless it is an echo.
    fn place(&mut self, mut find: Find) -> Result<()> {
        let relations: Vec<Relation> = self
            .outcome
            .found
            .iter()
            .map(|earlier| find.relation_to(earlier, self.settings))
            .collect();
        let mut pieces: Vec<usize> =
            (0..relations.len()).filter(|&at| relations[at] == Relation::Piece).collect();
        if pieces.is_empty() && relations.contains(&Relation::Echo) {
            return Ok(());
        }
        if pieces.is_empty() && self.scale == Scale::Long {
            self.turn_forward(&mut find)?;
        }
        self.remove(&find)?;
        while let Some(last) = pieces.pop() {
            let mut earlier = self.outcome.found.remove(last);
            earlier.absorb(find);
            find = earlier;
        }
        self.outcome.found.push(find);
        Ok(())
    }

    /// Tells a lasting step as the change that it was: a closure from March on, and no rise until
    /// March. If the first weeks are like the last, what lies between them is the event.
    fn turn_forward(&mut self, find: &mut Find) -> Result<()> {
        let n_columns = self.ordinary.len();
        let found = find.window;
        let witnesses = Witnesses::of(&self.courses, &find.members);
        let margin = found.length() / MARGINS_IN_A_LENGTH;
        let opening = Window { start: 0, stop: n_columns.div_ceil(ORDINARY_PARTS_IN_ALL), ..found };
        let direction = found.direction.opposite();
        let rest =
            if found.start <= margin && found.stop >= opening.stop && find.outline.ends_at_once {
                Window { start: found.stop, stop: n_columns, direction }
            } else if found.stop + margin >= n_columns && witnesses.size(opening) > find.size / 2.0
            {
                Window { start: opening.stop, stop: found.start, direction }
            } else {
                return Ok(());
            };
        let is_first_find = !self.ordinary.contains(&false);
        if !is_first_find || rest.stop <= rest.start + self.settings.short {
            return Ok(());
        }
        let before: Vec<bool> = (0..n_columns).map(|column| column < rest.start).collect();
        change_each(&mut self.courses, self.job, |_, course| course.level_by(&before))?;
        let witnesses = Witnesses::of(&self.courses, &find.members);
        let window = witnesses.refine(rest, self.settings, self.job);
        *find = self.describe(window, find.members.clone(), find.p_value);
        Ok(())
    }

    /// Takes a find out of its members' courses. A long one leaves every meter's level too.
    fn remove(&mut self, find: &Find) -> Result<()> {
        if self.scale == Scale::Short {
            return change_each(&mut self.courses, self.job, |meter, course| {
                if find.has(meter) {
                    course.leave_out(find.window, self.settings, self.job);
                }
            });
        }
        self.ordinary[find.window.columns()].fill(false);
        let ordinary = &self.ordinary;
        let n_ordinary = ordinary.iter().filter(|&&is_ordinary| is_ordinary).count();
        let has_level = ORDINARY_PARTS_IN_ALL * n_ordinary >= ordinary.len();
        change_each(&mut self.courses, self.job, |meter, course| {
            if find.has(meter) {
                course.level_apart(find.window);
            } else if has_level {
                course.level_by(ordinary);
            }
        })
    }
}

fn change_each(
    courses: &mut [Course],
    job: &Job,
    change: impl Fn(usize, &mut Course) + Sync,
) -> Result<()> {
    job.uncounted().map(courses.chunks_mut(METERS_PER_TASK).enumerate(), |(task, courses)| {
        for (meter, course) in (task * METERS_PER_TASK..).zip(courses) {
            change(meter, course);
        }
        Ok(())
    })?;
    Ok(())
}
