"""Table 1: who the cases and the controls are, and how far apart. It describes rows, unweighted."""

import re
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ..codes.names import code_name
from ..core.cohort import Cohort
from ..core.histories import Histories
from ..core.kinds import kind_of
from ..results.cohort import Characteristic
from .groupings import Grouping, by_sex, by_text
from .sizes import cohort_size
from .small_counts import is_small, patients_among

MOST_LEVELS, MOST_ATTRIBUTES, MOST_CONDITIONS = 12, 20, 8
BLOCK = 50_000  # rows
ATTRIBUTE = re.compile(r"[^:]*:(.*?)(?:(?:=|//)(.*))?", re.DOTALL)  # its name, and perhaps a level


def table_one(cohort: Cohort) -> list[Characteristic]:
    """With several targets a case has any new disease."""
    histories, columns = cohort.labelled.histories, _Columns(cohort)
    records = {"Events": np.diff(histories.indptr), "Visits": _in_blocks(histories, Histories.visits)}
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
    """Those that most rows have, of the 64 diagnoses that are recorded most: each is one bit of a row."""
    histories = cohort.labelled.histories
    codes, events = histories.codes, np.zeros(len(histories.codes), np.int64)
    np.add.at(events, histories.code, 1)
    events *= np.array([kind_of(code) == "diagnosis" for code in codes], bool)
    recorded, bit = (
        np.argsort(-events, kind="stable")[: min(64, np.count_nonzero(events))],
        np.zeros(len(codes), np.uint64),
    )
    bit[recorded] = 2 ** np.arange(len(recorded), dtype=np.uint64)

    def bits_of(block: Histories) -> NDArray[np.uint64]:
        bits = np.bitwise_or.reduceat(np.append(bit[block.code], np.uint64(0)), block.indptr[:-1])
        return bits * (np.diff(block.indptr) > 0)

    bits = _in_blocks(histories, bits_of)
    for code in sorted(recorded, key=lambda code: -np.count_nonzero(bits & bit[code]))[:MOST_CONDITIONS]:
        name = code_name(codes[code], cohort.code_names)
        yield columns.flag(f"{name} ({codes[code]})" if name else codes[code], bits & bit[code] > 0)


def _in_blocks(histories: Histories, of_each_row: Callable[[Histories], NDArray]) -> NDArray:
    """So that no second copy of all events is held."""
    starts = range(0, max(len(histories), 1), BLOCK)
    return np.concatenate([of_each_row(histories[start : start + BLOCK]) for start in starts])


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
