"""What the page knows of each meter, packed for its search box."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pandas as pd

from aquamotif._base.arrays import are_in
from aquamotif._base.document import MeterPages
from aquamotif.data import periods

_MOST_BYTES = 4_500_000
_MOST_CURVE_BYTES = 3_000_000
"""With these, a page can still go by e-mail."""
_SHRINKAGE = 0.8
"""The curves do not shrink with the meters, so more are dropped than the excess alone asks."""
_TOP = 254
_GAP = 255
"""A curve has a byte for each period: the root of its share of the highest one, or a gap."""


def packed(pages: MeterPages) -> dict[str, Any]:
    """Return the page's variables. If the meters are too many, those with cases come first."""
    meters = pages.facts.index
    order = meters[np.argsort(~meters.isin(pages.cases["meter"]), kind="stable")]
    n_meters = len(order)
    while True:
        text = json.dumps(_content(pages, order), separators=(",", ":"))
        lookup = base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()
        if len(lookup) <= _MOST_BYTES:
            return {"lookup": lookup, "n_looked_up": len(order), "n_meters": n_meters}
        order = order[: int(_SHRINKAGE * len(order) * _MOST_BYTES / len(lookup))]


def _content(pages: MeterPages, meters: pd.Index) -> dict[str, Any]:
    curves = pages.curves.reindex(meters[: _MOST_CURVE_BYTES // max(pages.curves.shape[1], 1)])
    tops = curves.max(axis=1).fillna(0).to_numpy()
    shares = np.sqrt(curves.to_numpy(float) / np.where(tops > 0, tops, 1)[:, None])
    levels = np.where(np.isnan(shares), _GAP, np.round(_TOP * shares)).astype(np.uint8)
    cases = pages.cases[are_in(pages.cases["meter"], meters)]
    facts = pages.facts.loc[meters]
    return {
        "ids": meters.tolist(),
        "facts": [
            [name, own.to_numpy(object, na_value=None).tolist()] for name, own in facts.items()
        ],
        "edges": periods.to_seconds(pages.edges.tz_localize(None)).tolist(),
        "unit": pages.unit,
        "tops": [float(f"{top:.4g}") for top in tops * pages.factor],
        "curves": base64.b64encode(levels.tobytes()).decode(),
        "cases": {
            "rows": meters.get_indexer(cases["meter"]).tolist(),
            "starts": _seconds(cases["start"]),
            "ends": _seconds(cases["end"]),
            "texts": cases["text"].tolist(),
        },
    }


def _seconds(times: pd.Series) -> list[int]:
    return periods.to_seconds(pd.DatetimeIndex(times).tz_localize(None)).tolist()
