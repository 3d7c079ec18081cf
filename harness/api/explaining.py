"""`harness explain`: which codes and periods a method relies on."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..analysis.odds import odds_ratio, two_by_two
from ..analysis.suppression import publishable
from ..codes.names import code_name
from ..codes.roll_ups import roll_up
from ..core.cohort import Cohort
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Histories
from ..core.plugins import Method, ranking_metric
from ..engine.guests import guest
from ..engine.jobs import plain_tables
from ..engine.occlusion import Loss, Occlusion
from ..engine.parameters import Settings
from ..engine.training import train_model
from ..report import explanation, run_folder
from .datasets import Source, comma_separated
from .options import Options, Plugins
from .planning import make_plan

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

Json = dict[str, Any]

MOST_PATIENTS = 5_000  # of the held-out part: each is scored once for every code that they have
PERIOD_STARTS = (0, 30, 90, 180, 365, 730, 1095, 1825)
PERIODS = [
    *(f"{start} to {end - 1} days" for start, end in pairwise(PERIOD_STARTS)),
    f"{PERIOD_STARTS[-1]} days or more",
]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """Each frame has the largest loss first. Printing it shows them all."""

    summary: Json  # what explanation.json holds
    folder: Path
    learnt: explanation.Tables

    @cached_property
    def codes(self) -> "pd.DataFrame":
        """The top codes, with their odds ratios."""
        return self._frame("codes")

    @cached_property
    def groups(self) -> "pd.DataFrame":
        return self._frame("groups")

    @cached_property
    def demographics(self) -> "pd.DataFrame":
        return self._frame("demographics")

    @cached_property
    def periods(self) -> "pd.DataFrame":
        return self._frame("periods")

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """The method's own tables, by title. Patient data."""
        import pandas as pd

        return {title: pd.DataFrame(columns) for title, columns in self.learnt.items()}

    def _frame(self, part: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.summary[part], columns=explanation.COLUMNS[part])

    def __repr__(self) -> str:
        return explanation.render(self.summary, self.learnt, "table")


def explain(
    method: str | Method,
    dataset: Source,
    *,
    set: Settings = None,
    seed: int = 0,
    plugin: Plugins = None,
    out: str | Path | None = None,
    top: int = 15,
) -> Explanation:
    """Fits on four fifths of the patients, and measures what the ranking metric loses on the rest when a code,
    a group of codes, age, sex or a period is taken out. `top` is how many codes and groups are kept."""
    if top < 1:
        raise BadInput("--top must be 1 or more.")
    if method == "all" or len(comma_separated(method)) > 1 or len(comma_separated(dataset)) > 1:
        raise BadInput("harness explain takes one method and one dataset. Run it once for each.")
    explanation.check_free(out)
    plan = make_plan(method, dataset, Options(set=set, seed=seed, plugin=plugin, protocol="holdout"))
    task, chosen = plan.tasks[0], plan.entries[0].record
    job, data = task.jobs[chosen.name][0], task.cohort.labelled
    metric = plan.registry.metric(ranking_metric(len(data.targets)))
    held_out = _sample(job.split.test, data.cases)
    with run_folder.opened(out) as folder:
        with guest(f"{chosen.name} failed", MethodFailed):
            log.info("Fitting %s", chosen.name)
            trained = train_model(
                chosen, job.choices, seed, data[job.split.train], data[job.split.tuning], metric
            )
            occlusion = Occlusion(trained.scores, data[held_out])
            losses, learnt = _losses(occlusion, task.cohort, top), plain_tables(trained.report)
        summary = {
            "format": explanation.FORMAT,
            "folder": str(folder),
            "method": chosen.name,
            "dataset": task.name,
            "simulated": task.cohort.simulated,
            "seed": seed,
            "targets": len(data.targets),
            "matched_sets": task.cohort.matched_set is not None,
            "sampled": len(held_out) < len(job.split.test),
            "metric": metric.name,
            "intact": occlusion.intact.estimate().value,
            "notes": list(trained.report.notes),
            **losses,
        }
        explanation.write(folder, summary, learnt)
    return Explanation(summary, folder, learnt)


def _sample(rows: NDArray[np.int64], new_diseases: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The first cases and controls of shuffled rows. Neither ranking metric depends on their ratio."""
    is_case = new_diseases[rows].any(axis=1)
    cases, controls = rows[is_case], rows[~is_case]
    cases = cases[: max(MOST_PATIENTS // 2, MOST_PATIENTS - len(controls))]
    return np.concatenate([cases, controls[: MOST_PATIENTS - len(cases)]])


def _losses(occlusion: Occlusion, cohort: Cohort, top: int) -> dict[str, list[Json]]:
    everybody, held_out = cohort.labelled.histories, occlusion.data.histories

    def taken_out(rename: Callable[[str], str]) -> list[Loss]:
        """Each name but the empty one, unless few real patients hold it."""
        renamed = everybody.renamed(rename)
        removal = [
            index if name and publishable(count, cohort.simulated) else -1
            for index, (name, count) in enumerate(zip(renamed.codes, _holders(renamed), strict=True))
        ]
        losses = occlusion.of_events(renamed.codes, np.array(removal, int)[held_out.renamed(rename).code])
        return _largest_first([loss for loss in losses if loss.shift])[:top]

    period = np.searchsorted(PERIOD_STARTS, held_out.days_before, "right") - 1
    return {
        "codes": [
            _row(loss, code=loss.name, name=code_name(loss.name)) | _odds(cohort, loss)
            for loss in taken_out(str)
        ],
        "groups": [_row(loss, group=loss.name, name=code_name(loss.name)) for loss in taken_out(_group)],
        "demographics": [_row(loss, fact=loss.name) for loss in _largest_first(occlusion.of_demographics())],
        "periods": [
            _row(loss, period=loss.name) for loss in _largest_first(occlusion.of_events(PERIODS, period))
        ],
    }


def _group(code: str) -> str:
    """The CCS category of an ICD code, the pharmacological subgroup of a drug, and otherwise nothing."""
    if code.startswith("atc:"):
        return roll_up(code, "atc3")
    group = roll_up(code, "ccs")
    return "" if group == code else group


def _holders(histories: Histories) -> NDArray[np.int64]:
    """For each code, how many patients have it."""
    events = np.ones(len(histories.code), bool), histories.code, histories.indptr
    matrix = sparse.csr_array(events, shape=(len(histories), len(histories.codes))).tocsc()
    matrix.sum_duplicates()
    return np.diff(matrix.indptr)


def _largest_first(losses: Sequence[Loss]) -> list[Loss]:
    return sorted(losses, key=lambda loss: (-(loss.estimate.value or 0), -loss.shift))


def _row(loss: Loss, **names: str | None) -> Json:
    low, high = loss.estimate.ci or (None, None)
    return {**names, "loss": loss.estimate.value, "loss_low": low, "loss_high": high}


def _odds(cohort: Cohort, loss: Loss) -> Json:
    """On the whole cohort. A small cell hides the other cells and the ratio, from which it would follow."""
    data, histories = cohort.labelled, cohort.labelled.histories
    events = np.flatnonzero(histories.code == histories.codes.index(loss.name))
    exposed = np.diff(np.searchsorted(events, histories.indptr)) > 0
    rows = data.at_risk[:, loss.target]
    sets = None if cohort.matched_set is None else cohort.matched_set[rows]
    tables = two_by_two(exposed[rows], data.labels[rows, loss.target], sets)
    cells = [publishable(count, cohort.simulated) for count in tables.sum(axis=0)]
    estimate = odds_ratio(tables)
    values = [cells[0], cells[2], estimate.value, *(estimate.ci or (None, None))]
    figures = {
        key: None if None in cells else value for key, value in zip(explanation.ODDS, values, strict=True)
    }
    return {"target": data.targets[loss.target], **figures}
