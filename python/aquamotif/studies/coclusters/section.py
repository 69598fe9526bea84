"""The report's section on coclusters."""

from aquamotif._base.document import Block, Picture, Plot, Section
from aquamotif.data import wording
from aquamotif.studies.coclusters.study import Coclusters
from aquamotif.studies.declaration import Context
from aquamotif.studies.grouping.section import grouping_section, groups_table


def make_section(study: Coclusters, context: Context) -> Section:
    period = study.settings["period"]
    blocks: list[Block] = [
        Picture(
            f"The levels of use, with the meters and the {wording.several(period)} of "
            "each cocluster together.",
            [Plot("coclusters", study)],
            3.4,
        ),
        groups_table(study, "virtual_error"),
        Picture(
            "With more coclusters each is smaller, and usually more coherent (a lower Virtual Error).",
            [Plot("cocluster_spread", study, column) for column in ("virtual_error", "area")],
            2.2,
        ),
    ]
    method = (
        f"Spectral coclustering of the levels by {period}, for N up to {study.scores.index.max()}."
    )
    return grouping_section(
        study,
        f"A cocluster pairs some meters with the {wording.several(period)} on which they use most.",
        [],
        blocks,
        method,
    )
