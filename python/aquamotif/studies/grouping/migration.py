"""Bringing a model of format 1 up to today's."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aquamotif.cluster import KMeans
from aquamotif.cluster.centres import Labels
from aquamotif.studies.grouping.stability import stability
from aquamotif.studies.grouping.structure import judge
from aquamotif.studies.means import gap_limit


def from_format_1(content: dict[str, Any], noun: str) -> dict[str, Any]:
    """Judge the structure and the stability from the saved members. The groups stay as they are."""
    members, groups = content["members"], content["groups"]
    labels = content["table"][noun].reindex(members.index).to_numpy(np.int64, na_value=0)
    rows = members.to_numpy(np.float64)
    seed = content["settings"]["seed"]
    if not labels.any():
        raise ValueError("no member has a group")
    # The readings that could show whether the differences come back are not in the file.
    verdict = judge(rows[labels > 0], lambda is_usual, positions: len(groups) > 1, seed)

    def refit(part: NDArray[np.intp], seed: int) -> Labels:
        return KMeans(len(groups), random_state=seed).fit(rows[part]).labels_

    if "stability" not in groups:
        groups = groups.assign(stability=stability(labels, len(groups), refit, seed))
    settings = content["settings"] | {"clock": ""}
    if noun in ("shape", "cocluster"):
        settings["max_gap"] = gap_limit(None, is_paper=settings["scaling"] == "paper")
    changes: dict[str, Any] = {
        "groups": groups,
        "structure": verdict.structure,
        "settings": settings,
    }
    if noun == "cocluster":
        changes["means"] = content["centres"]
    return content | changes
