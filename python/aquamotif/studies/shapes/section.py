"""The report's section on shapes."""

from aquamotif._base.document import Block, Picture, Plot, Section
from aquamotif.studies.declaration import Context
from aquamotif.studies.grouping.section import grouping_section, groups_table, member_panels
from aquamotif.studies.shapes.study import MOST_LEAVES, ShapeClusters


def make_section(study: ShapeClusters, context: Context) -> Section:
    settings = study.settings
    blocks: list[Block] = [
        member_panels(
            study,
            f"Use by {settings['period']}, over each meter's mean: members in grey, their barycenter in colour.",
        ),
        groups_table(study),
        Picture(
            "The fit against the number of shapes.",
            [Plot("scores", study, index) for index in ("sse", "silhouette")],
            2.2,
        ),
        Picture(
            "Dendrograms by warped distance. A branch that joins high up is unlike the "
            "rest; numbers in brackets count its leaves.",
            [Plot("dendrogram", study, name) for name in study.dendrograms],
            2.3,
            2,
        ),
    ]
    method = (
        f"DBA k-means of relative use by {settings['period']}, with a band of "
        f"{settings['radius']}, for K up to {study.scores.index.max()}. "
        f"The dendrograms use average linkage on at most {MOST_LEAVES} meters and days."
    )
    return grouping_section(
        study,
        "A shape holds the meters that rise and fall alike, even if a little earlier or later.",
        [],
        blocks,
        method,
    )
