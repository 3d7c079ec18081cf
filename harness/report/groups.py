"""Tables with a row for each site, subgroup or target."""

from collections.abc import Sequence

from ..core.plugins import ranking_metric
from ..results.cohort import AGE, CALIBRATION, SEX, TARGET, Group
from ..results.summary import HIDDEN, DatasetResult
from .markup import Table
from .numbers import count, estimate, label, percent

SHORT = {"observed-expected": "O/E", "calibration-slope": "slope"}


def asked_for(dataset: DatasetResult) -> list[Group]:
    """Sites and strata, as against sex and age, which every run has."""
    return [row for row in dataset.subgroups if row.variable not in (SEX, AGE)]


def by_auroc(dataset: DatasetResult) -> list[Group]:
    """The targets, with the best method's highest first."""
    results = {row.name: row.result(next(iter(dataset.featured), ""), "auroc") for row in dataset.by_target}
    return sorted(dataset.by_target, key=lambda row: -one.mean if (one := results[row.name]) else 1)


def group_table(
    dataset: DatasetResult, groups: Sequence[Group], method: str, *, brief: bool = False
) -> Table:
    """One method's figures, beside the counts. `brief` gives an interval only for the first."""
    of_targets, tested = groups[0].variable == TARGET, dataset.external or dataset
    metrics = ["auroc" if of_targets else ranking_metric(dataset.targets)]
    metrics += CALIBRATION if of_targets or dataset.targets == 1 else ()
    risks = not brief and any(row.risk is not None for row in groups)
    counts = {"rows" if tested.several_rows else "patients": "rows", "cases": "cases"}
    if tested.several_rows and any(row.patients is not None for row in groups):
        counts = {"patients": "patients"} | counts

    def cell(row: Group, metric: str) -> str:
        if not (figure := row.result(method, metric)):
            is_hidden = row.cases is None or method not in (row.methods or {})
            return "too few" if row.methods == {} else HIDDEN if is_hidden else "n/a"
        first = metric == metrics[0]
        return estimate(figure.mean, figure.ci if first or not brief else None, 3 if first else 2)

    rows = [
        [
            row.label,
            *(count(getattr(row, field)) for field in counts.values()),
            *[HIDDEN if row.risk is None else "0%" if row.cases == 0 else percent(row.risk)] * risks,
            *(cell(row, metric) for metric in metrics),
        ]
        for row in groups
    ]
    what = "target" if of_targets else "group"
    header = [
        what,
        *counts,
        *["risk"] * risks,
        *((brief and SHORT.get(one)) or label(one) for one in metrics),
    ]
    return Table(f"{method} by {what}, among those tested (95% interval)", header, rows)
