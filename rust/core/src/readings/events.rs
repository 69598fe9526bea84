/// Something that was repaired or set aside in a meter's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// The same value came twice under one stamp, and counts once.
    Repeat,
    /// Different values came under one stamp.
    Conflict,
    /// A volume was negative, or a register stepped back.
    Backflow,
    /// A register left its course and came back to it.
    Glitch,
    /// A register showed 0 and then went on from where it was.
    Offline,
    /// A register passed its highest number and began again.
    Rollover,
    /// A register moved to another level for good.
    Swap,
    /// A register stood still, and then rose by the water of all that time.
    Frozen,
    /// A negative volume and one near it that is too large by as much were set against each other.
    Correction,
    /// After rows that are absent, one holds the water of all of them.
    CatchUp,
    /// The meter is read less often than the grid has intervals. The count is of its own steps.
    Slower,
    /// The meter's clock stays on standard time all year.
    FixedClock,
    /// A volume or flow is the largest number that a logger holds, and far above all others.
    FaultCode,
}

impl EventKind {
    /// The kind in lower case, with underscores.
    pub fn name(self) -> &'static str {
        match self {
            Self::Repeat => "repeat",
            Self::Conflict => "conflict",
            Self::Backflow => "backflow",
            Self::Glitch => "glitch",
            Self::Offline => "offline",
            Self::Rollover => "rollover",
            Self::Swap => "swap",
            Self::Frozen => "frozen",
            Self::Correction => "correction",
            Self::CatchUp => "catch_up",
            Self::Slower => "slower",
            Self::FixedClock => "fixed_clock",
            Self::FaultCode => "fault_code",
        }
    }
}

/// One or more occurrences of a kind of event on one meter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// The time of the first reading concerned.
    pub start: i64,
    /// The time of the last.
    pub end: i64,
    /// How many readings it concerns.
    pub count: usize,
    /// The volume that flowed back, or else the size of the largest jump or difference.
    pub amount: f64,
}

/// More events of one kind say nothing new about a meter.
const MOST_LISTED: usize = 20;

/// A meter's events. After the first few of a kind, the rest are merged into one.
#[derive(Debug, Default)]
pub(super) struct Events {
    pub list: Vec<Event>,
    /// For each kind, how many there were and where the last listed one is.
    seen: [(usize, usize); EventKind::FaultCode as usize + 1],
}

impl Events {
    pub fn add(&mut self, kind: EventKind, start: i64, end: i64, count: usize, amount: f64) {
        let listed = match kind {
            EventKind::Repeat => 1,
            // What lies between two such stretches is of another sort, so they never merge.
            EventKind::Slower => usize::MAX,
            _ => MOST_LISTED,
        };
        let (seen, last) = &mut self.seen[kind as usize];
        *seen += 1;
        if *seen <= listed {
            *last = self.list.len();
            self.list.push(Event { kind, start, end, count, amount });
        } else {
            let merged = &mut self.list[*last];
            merged.end = end;
            merged.count += count;
            merged.amount = if kind == EventKind::Backflow {
                merged.amount + amount
            } else {
                merged.amount.max(amount)
            };
        }
    }
}
