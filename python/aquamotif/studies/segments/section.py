"""The report's section on segments."""

from aquamotif._base.document import Block, Heading, Picture, Plot, Section, Text
from aquamotif.data import wording
from aquamotif.studies.declaration import Context
from aquamotif.studies.grouping.section import grouping_section, groups_table, member_panels
from aquamotif.studies.grouping.stability import LEAST_STABILITY, REFIT_SHARE
from aquamotif.studies.segments.study import AnnualSegments


def make_section(study: AnnualSegments, context: Context) -> Section:
    settings, som = study.settings, study.som
    over = (
        "Each month's use over the year's"
        if settings["by"] == "month"
        else "A weekday and then a weekend day, over the mean use"
    )
    indices = [
        "calinski_harabasz",
        "calinski_harabasz_kept",
        "davies_bouldin",
        "davies_bouldin_kept",
    ]
    family = settings["model"] or "A"
    compared = study.scores[
        study.scores.index.get_level_values("model")
        .str[:2]
        .isin(["A", "B", family[:2] if family[0] == "C" else "C7"])
    ]
    blocks: list[Block] = [
        member_panels(study, f"{over}: members in grey, their centre in colour."),
        groups_table(study, "volume_share"),
    ]
    details: list[Block] = [
        Text(
            f"Stability is how well a segment comes back from {REFIT_SHARE:.0%} of the meters and "
            f"other seeds; below {LEAST_STABILITY:.0%}, do not lean on it."
        ),
        Heading("How they were chosen"),
        Picture(
            "A high Calinski\u2013Harabasz and a low Davies\u2013Bouldin index are good, "
            "and the ring marks the choice. A is k-means, "
            "B a dendrogram, and C a map followed by either.",
            [Plot("scores", compared, index) for index in indices],
            2.2,
            2,
        ),
        Picture(
            "The map: meters on each neuron, and distances between neighbours. Its "
            "quantisation error is "
            f"{wording.number(som['quantization_error_'])}, and its topographic error "
            f"{som['topographic_error_']:.0%}.",
            [Plot("som", study, show) for show in ("hits", "neighbour_distances")],
            2.6,
        ),
    ]
    method = (
        f"{len(study.scores):,} solutions of k-means, {settings['linkage']} dendrograms "
        "and self-organising maps were compared by "
        f"indices that leave out clusters of fewer than {settings['min_size']} meters"
        + (
            f"; model {settings['model']} at K = {settings['k']} was chosen, and its "
            "sparse clusters merged."
            if settings["model"]
            else "."
        )
    )
    about = (
        "A segment holds the meters whose use is spread alike over the "
        f"{'year' if settings['by'] == 'month' else 'week'}, whatever its amount."
    )
    part = grouping_section(study, about, blocks, details, method)
    described = [
        f"in {wording.plural(row.size, 'meter')}, {row.description}"
        for row in study.stable[:4].itertuples()
    ]
    part.files["segments.json"] = study.save
    part.findings = [study.headline()]
    if len(study.groups) > 1 and described:
        listed = "; ".join(described)
        part.findings.append(f"{listed[0].upper()}{listed[1:]}.")
    return part
