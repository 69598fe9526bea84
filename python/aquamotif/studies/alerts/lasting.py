"""Whether an earlier case still goes on, where the rules can no longer see it.

A rule finds a trouble against the weeks before it, and this week's export may lack those. A case is
over only if the use has moved back since the earlier run.
"""

import numpy as np
import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif._base.errors import SourceGone, TooLittleData
from aquamotif.data import periods
from aquamotif.data.readings import MeterData
from aquamotif.studies.alerts.kind import Urgency
from aquamotif.studies.alerts.kinds import BY_NAME
from aquamotif.studies.rates import Rates

OVER = "over"
UNCHANGED = "unchanged"
UNSEEN = "unseen"
_SAME_VALUE = 1e-6


def verdicts(earlier: pd.DataFrame, readings: MeterData) -> pd.Series:
    """Return for each case that was going on whether it is `OVER`, or the use is `UNCHANGED` or `UNSEEN`."""
    found = pd.Series(UNSEEN, earlier.index, object)
    is_shared = earlier["meters"] != ""
    found[is_shared] = OVER
    here = earlier[are_in(earlier["meter"], readings.meters) & ~is_shared]
    if here.empty:
        return found
    try:
        rates = Rates.of(readings).table
    except (SourceGone, TooLittleData):
        return found
    for case in here.itertuples():
        found[case.Index] = _verdict(case, rates.loc[case.meter].dropna())
    return found


def _verdict(case: pd.Series, days: pd.Series) -> str:
    since = days[days.index >= case.end]
    if since.empty:
        return UNSEEN
    if not BY_NAME[case.kind].shows_in_volumes:
        return OVER
    now = since[since.index > since.index[-1] - periods.WEEK]
    if case.kind == "stuck":
        return UNCHANGED if np.ptp(now) <= _SAME_VALUE * now.max() else OVER
    then = days[(days.index >= max(case.start, case.end - periods.WEEK)) & (days.index < case.end)]
    if then.empty:
        return UNSEEN
    mended = then.median() - now.median()
    if BY_NAME[case.kind].urgency != Urgency.LOSING:
        mended = -mended
    return OVER if mended > np.nan_to_num(case.rate) / 2 else UNCHANGED
