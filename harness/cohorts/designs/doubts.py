"""Where a source's follow-up makes a risk wrong in a way that no weight mends: a note, or if by much, a refusal."""

from collections.abc import Iterator

import numpy as np

from ...core.errors import BadInput
from ..follow_up import Endings
from .selection import DesignSample

MAY_HAVE_DIED = "may have died by the end of the gap"
LITTLE, MUCH = 0.05, 0.2  # shares of the rows or of the deaths
FEW = 10  # rows, too few to judge by


def doubts(sample: DesignSample, endings: Endings) -> Iterator[str]:
    selection, rules = sample.selection, sample.selection.rules
    lost = int((endings.lost & selection.kept).sum())
    if rules.records.own_ends and lost > LITTLE * selection.kept.sum():
        if rules.predicts_death:
            days = np.where(endings.lost, endings.days, np.inf)[selection.kept]
            longest = int(np.quantile(days, LITTLE, method="lower")) - rules.design.gap_days
            advice = f"Choose a horizon of at most {longest:,} days, or give" if longest > 0 else "Give"
            raise BadInput(
                "This source follows the dead to their death and the living only as far as their records, so the risk "
                f"of death would be overstated. {advice} each patient's end of observation, or labels of your own."
            )
        yield (
            "Observation ends by each patient's own records, so those who come back are followed for longer. "
            "The risk is then overstated, despite the weights. A shorter horizon loses fewer."
        )
    if rules.predicts_death:
        yield from _of_deaths(sample, endings)


def _of_deaths(sample: DesignSample, endings: Endings) -> Iterator[str]:
    selection, design, patients = (
        sample.selection,
        sample.selection.rules.design,
        sample.selection.rules.records.patients,
    )
    gap_ends = selection.cutoff + design.gap_days
    dying = selection.kept & (patients.dying[selection.who] <= gap_ends + (design.horizon_days or 0))
    if 10 * (dying & endings.lost).sum() > dying.sum():
        yield (
            "Over a tenth of the deaths within the horizon come after observation has ended, and count as lost to "
            "follow-up. If the source knows of every death, end observation later."
        )
    gone = dict(selection.left_out)[MAY_HAVE_DIED]
    horizon_ends = gap_ends + (design.horizon_days or 0)
    early = int((patients.death[selection.who[gone]] > gap_ends[gone]).sum())
    late = int((dying & (patients.death[selection.who] > horizon_ends)).sum())
    unsure, deaths = max(early, late), early + int(dying.sum())
    if unsure > max(FEW, MUCH * deaths):
        raise BadInput(
            f"{unsure:,} of {deaths:,} deaths are known only by the month in which their horizon starts or ends, so "
            "the risk of death cannot be told. Choose a longer horizon, or one that covers whole months."
        )
    if unsure > LITTLE * deaths:
        yield (
            "Some deaths are known only by their month, so the risk is rough: those in the month of the cut-off "
            "are left out, and all in the horizon's last month are cases."
        )
