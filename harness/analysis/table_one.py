"""Table 1: who the cases and the controls are, and how far apart. It describes rows, unweighted."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..codes.names import code_name
from ..core.cohort import Cohort
from ..core.histories import Histories
from ..results.cohort import Characteristic
from .groupings import Grouping, by_sex, by_text
from .sizes import cohort_size
from .small_counts import is_small, patients_among

MOST_LEVELS, MOST_ATTRIBUTES, MOST_CONDITIONS = 12, 20, 8
ATTRIBUTE = re.compile(r"[^:]*:(.*?)(?:(?:=|//)(.*))?", re.DOTALL)  # its name, and perhaps a level


def table_one(cohort: Cohort) -> list[Characteristic]:
    """With several targets a case has any new disease."""
    histories, columns = cohort.labelled.histories, _Columns(cohort)
    records = {"Events": np.diff(histories.indptr), "Visits": histories.visits()}
    sections = {
        "": [
            columns.sizes(),
            *columns.measure("Age", histories.age),
            *columns.levels(by_sex(histories.sex), prefix=""),
            *(
                row
                for name, values in records.items()
                for row in columns.measure(f"{name} in the history", values)
            ),
        ],
        "Strata": [
            row for name, values in cohort.strata.items() for row in columns.levels(by_text(name, values))
        ],
        "Attributes": list(_attributes(cohort, columns)),
        "Commonest conditions": list(_conditions(cohort, columns)),
    }
    return [row.but(section=section) for section, rows in sections.items() for row in rows]


class _Columns:
    """Makes rows. Where a column's size is withheld, so is every cell: a count with its share would give it away."""

    def __init__(self, cohort: Cohort) -> None:
        case = np.asarray(cohort.labelled.cases.any(axis=1))
        self._cohort, self._classes = cohort, {"cases": case, "controls": ~case}
        self._sized = "cases" not in cohort_size(cohort).withhold

    def sizes(self) -> Characteristic:
        title = "Rows" if self._cohort.patients < len(self._cohort) else "Patients"
        title += " (a case has any new disease)" * (len(self._cohort.labelled.targets) > 1)
        cases, controls = (f"{rows.sum():,}" for rows in self._classes.values())
        row = Characteristic(
            characteristic=title, cases=cases, controls=controls, standardised_difference=None
        )
        return row.but(withhold=frozenset([] if self._sized else self._classes))

    def measure(self, name: str, values: NDArray) -> Iterator[Characteristic]:
        """A mean and an SD also count those who differ from everybody else, as in a column of 0 and 1."""
        known, shown = np.isfinite(values), []
        for rows in self._classes.values():
            own, person = values[rows & known], self._cohort.person[rows & known]
            unusual = own != (np.median(own) if len(own) else 0)
            shown.append(not is_small(patients_among(person), patients_among(person[unusual])))
        yield self._row(f"{name}, mean (SD)", values, known, shown)
        if known.any() and not known.all():
            yield self.flag(f"{name} unknown", ~known)

    def flag(self, name: str, has: NDArray[np.bool_]) -> Characteristic:
        return next(self.levels(Grouping(name, [name], np.where(has, 0, 1)), prefix=""))

    def levels(self, grouping: Grouping, prefix: str | None = None) -> Iterator[Characteristic]:
        """The commonest, in their own order, and then the unknown."""
        everybody, prefix = (
            np.ones(len(self._cohort), bool),
            f"{grouping.variable}: " if prefix is None else prefix,
        )
        names, sizes = (
            [*(prefix + level for level in grouping.levels), f"{grouping.variable} unknown"],
            grouping.sums(everybody),
        )
        listed = sorted(np.argsort(-sizes[:-1], kind="stable")[:MOST_LEVELS]) + [len(sizes) - 1] * bool(
            sizes[-1]
        )
        shown = np.transpose([grouping.publishable(self._cohort, rows) for rows in self._classes.values()])
        nameable = grouping.nameable(self._cohort, everybody) | (sizes == 0)
        for level in listed:
            row = self._row(
                f"{names[level]}, n (%)", grouping.level == level, everybody, shown[level].tolist()
            )
            yield row.but(unlisted=not nameable[level])

    def _row(self, name: str, values: NDArray, known: NDArray[np.bool_], shown: list[bool]) -> Characteristic:
        cases, controls = (values[rows & known] for rows in self._classes.values())
        hidden = [
            column for column, own in zip(self._classes, shown, strict=True) if not (own and self._sized)
        ]
        return Characteristic(
            characteristic=name,
            cases=_cell(cases),
            controls=_cell(controls),
            standardised_difference=_standardised_difference(cases, controls),
            withhold=frozenset(hidden and [*hidden, "standardised_difference"]),
        )


def _attributes(cohort: Cohort, columns: _Columns) -> Iterator[Characteristic]:
    """The commonest. Of an attribute that changes, the last level or value counts."""
    histories = cohort.labelled.histories
    events = histories.where(histories.is_kind("attribute"))
    counts, row = np.bincount(events.code, minlength=len(events.codes)), events.row
    variables: dict[str, dict[int, str]] = {}
    for code in np.flatnonzero(counts).tolist():
        if (match := ATTRIBUTE.fullmatch(events.codes[code])) and match[1] not in cohort.strata:
            variables.setdefault(match[1], {})[code] = match[2] or ""
    for name in sorted(
        sorted(variables, key=lambda name: -counts[list(variables[name])].sum())[:MOST_ATTRIBUTES]
    ):
        levels, own = variables[name], np.flatnonzero(np.isin(events.code, list(variables[name])))
        last = own[np.diff(row[own], append=-1) != 0]
        level, value = np.full(len(cohort), len(levels)), np.full(len(cohort), np.nan)
        level[row[last]], value[row[last]] = (
            np.searchsorted(list(levels), events.code[last]),
            events.value[last],
        )
        if any(levels.values()):
            rows = [*columns.levels(Grouping(name, list(levels.values()), level))]
        else:
            rows = (
                [*columns.measure(name, value)]
                if np.isfinite(value).any()
                else [columns.flag(name, level == 0)]
            )
        unnamed = is_small(patients_among(cohort.person[row[last]]))
        yield from (one.but(unlisted=one.unlisted or unnamed) for one in rows)


def _conditions(cohort: Cohort, columns: _Columns) -> Iterator[Characteristic]:
    histories = cohort.labelled.histories
    for code, has in _commonest(histories.where(histories.is_kind("diagnosis"))):
        name = code_name(code, cohort.code_names)
        yield columns.flag(f"{name} ({code})" if name else code, has)


def _commonest(events: Histories) -> list[tuple[str, NDArray[np.bool_]]]:
    """The codes that most rows have, each with those rows."""
    from scipy.sparse import csr_array

    shape = len(events), len(events.codes)
    matrix = csr_array((np.ones(len(events.code), bool), events.code, events.indptr), shape, copy=True)
    matrix.sum_duplicates()
    rows = np.bincount(matrix.indices, minlength=shape[1])
    top = np.argsort(-rows, kind="stable")[: min(MOST_CONDITIONS, np.count_nonzero(rows))]
    return [(events.codes[code], has) for code, has in zip(top, matrix[:, top].toarray().T, strict=True)]


def _cell(values: NDArray) -> str:
    if not len(values):
        return "-"
    if values.dtype == bool:
        return f"{values.sum():,} ({100 * values.mean():.1f})"
    mean, spread = values.mean(dtype=float), values.std(ddof=1, dtype=float) if values[1:].size else None
    decimals = 2 if spread and spread < 0.5 else 1
    return f"{mean:.{decimals}f}" + ("" if spread is None else f" ({spread:.{decimals}f})")


def _standardised_difference(cases: NDArray, controls: NDArray) -> float | None:
    """The difference in means over the root of the mean variance, which is p(1 - p) for a proportion."""
    if min(len(cases), len(controls)) < 2:
        return None
    ddof = int(cases.dtype != bool)
    spread = np.sqrt((cases.var(ddof=ddof, dtype=float) + controls.var(ddof=ddof, dtype=float)) / 2)
    difference = cases.mean(dtype=float) - controls.mean(dtype=float)
    return round(float(difference / spread), 3) if spread else None
