"""A design's sample with its histories and weights: the cohort."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.cohort import Attrition, Cohort, Window
from ...core.errors import BadInput
from ...core.histories import Histories, Labelled
from ..follow_up import Endings
from ..histories import GatheredHistories
from .selection import ALREADY_ILL, DesignSample

RECURRENT = "If the outcome can happen again, as an admission can, set recurrent = true in [outcome]."


def cohort_of(name: str, sample: DesignSample, only_seen: bool = False) -> Cohort:
    """With `only_seen`, a target that is new for nobody is dropped."""
    selection, endings = sample.selection, sample.endings
    records, design = selection.rules.records, selection.rules.design
    lost = np.zeros_like(selection.kept) if endings is None else endings.lost
    gathered = selection.histories(design.history_days, sample.cutoff_time, lost)
    followed = selection.kept.copy()
    selection.leave_out("lost to follow-up", lost)
    weight, weight_within = sample.weight, dict[str, NDArray[np.float64]]()
    if endings is not None and (lost & followed).any():
        endings[followed].require_enough(name, design.gap_days)
        weight, weight_within = _weights(sample, endings, followed)

    if not len(rows := np.flatnonzero(selection.kept)):
        raise _nobody(name, sample)

    def of_rows(column: NDArray | None) -> Any:
        return None if column is None else column[rows]

    who, cutoff = selection.who[rows], selection.cutoff[rows].astype("M8[D]")
    labelled = _labelled(sample, rows, gathered.histories, only_seen)
    named = {*labelled.histories.codes, *(code for codes in labelled.target_codes for code in codes)}
    counts = [*sample.counts, *records.attrition, *_unused(sample, gathered)]
    return Cohort(
        labelled,
        records.patients.ids[who],
        cutoff if sample.cutoff_time is None else cutoff + sample.cutoff_time[rows].astype("m8[ms]"),
        of_rows(sample.matched_set),
        (*selection.attrition(), *(step for step in counts if step.patients or step.records)),
        sample.sampling,
        Window(
            design.history_days,
            design.gap_days,
            design.horizon_days or (None if design.kind == "given" else 1),
        ),
        shifted_dates=records.events.shifted_dates,
        notes=(*records.notes, *sample.notes),
        weight=of_rows(weight),
        strata={stratum: values[who] for stratum, values in records.patients.strata.items()},
        weight_within={stratum: own[rows] for stratum, own in weight_within.items()},
        role=of_rows(sample.role),
        follow_up=None if endings is None else endings[followed].summary(),
        code_names={code: called for code, called in records.events.names.items() if code in named},
    )


def _weights(
    sample: DesignSample, endings: Endings, followed: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], dict[str, NDArray[np.float64]]]:
    """Of all rows together, and within each stratum."""
    given = np.ones(len(followed)) if sample.weight is None else sample.weight
    own, who = endings[followed], sample.selection.who[followed]

    def spread(weights: NDArray[np.float64]) -> NDArray[np.float64]:
        every = given.copy()
        every[followed] = weights
        return every

    strata = sample.selection.rules.records.patients.strata
    within = {
        name: spread(own.weights_within(values[who], given[followed])) for name, values in strata.items()
    }
    return spread(own.weights(given[followed])), within


def _unused(sample: DesignSample, gathered: GatheredHistories) -> list[Attrition]:
    """Where a patient has several rows, a record may be in several histories, and is not followed up here."""
    selection = sample.selection
    if (np.diff(selection.who) == 0).any():
        return []
    unused = selection.rules.records.events.count - len(gathered.histories.code) - gathered.repeats
    return [
        Attrition("record in no history of the cohort", records=unused),
        Attrition("record of a code that the patient already had that day", records=gathered.repeats),
    ]


def _nobody(name: str, sample: DesignSample) -> BadInput:
    rules, steps = sample.selection.rules, sample.selection.attrition()
    reasons = "; ".join(f"{step.reason}: {step.patients:,}" for step in steps if step.patients)
    advice = rules.records.span
    if rules.entry and steps[-1].reason == ALREADY_ILL:
        advice = RECURRENT
    return BadInput(f"{name} leaves no patient in the cohort ({reasons}). {advice}")


def _labelled(
    sample: DesignSample, rows: NDArray[np.intp], histories: Histories, only_seen: bool
) -> Labelled:
    rules, labels = sample.selection.rules, sample.labels[rows]
    at_risk = np.ones_like(labels) if sample.at_risk is None else sample.at_risk[rows]
    columns = np.flatnonzero(labels.any(axis=0) | (not only_seen)).tolist()
    if not columns:
        raise BadInput("No chronic disease is new for anybody in the cohort, so there is nothing to predict.")
    for column in (column for column in columns if sample.endings and not at_risk[:, column].any()):
        raise BadInput(
            f'Nobody is at risk of "{sample.targets[column]}", as every row has had it. {RECURRENT}'
        )
    targets, terms = [sample.targets[column] for column in columns], rules.records.terms
    target_codes = [
        sorted({terms[index].code for index in rules.targets.get(target, [])}) for target in targets
    ]
    return Labelled(histories, labels[:, columns], at_risk[:, columns], targets, target_codes)
