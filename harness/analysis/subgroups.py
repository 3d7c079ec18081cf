"""How the methods did in each subgroup and site, and on each target. From the first repeat."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core.plugins import Metric
from ..results.cohort import CALIBRATION, TARGET, Group, Size, SubgroupResult, group_label
from .counts import cases_and_controls, is_tested, patients_by_target, ranking_cells
from .evaluation import Evaluation
from .groupings import Grouping, by_age, by_sex, by_text
from .small_counts import SMALL, is_small, patients_among, publishable_parts
from .subsets import Subsets

Results = dict[str, dict[str, SubgroupResult]]


def by_subgroup(evaluation: Evaluation) -> Results:
    """The default ranking metric, for every method and then for each subgroup that is large enough."""
    subsets, metric, tested = Subsets(evaluation), evaluation.default_ranking, is_tested(evaluation)
    results: Results = {method.name: {} for method in evaluation.finished}
    for grouping in _groupings(evaluation):
        for level, name in enumerate(grouping.levels):
            if _enough(evaluation, member := tested & (grouping.level == level)):
                for method, own in _measured(subsets, member, [metric]).items():
                    results[method] |= {group_label(grouping.variable, name): one for one in own.values()}
    return results


def subgroup_rows(evaluation: Evaluation, methods: Sequence[str], whole: Size) -> list[Group]:
    """`whole` is the size of the test, which the levels of each variable add up to."""
    subsets, tested, cohort = _subsets(evaluation, methods), is_tested(evaluation), evaluation.tested
    metrics = [evaluation.default_ranking, *(one for one in evaluation.metrics if one.name in CALIBRATION)]
    case, one_target = np.asarray(cohort.labelled.cases.any(axis=1)), len(cohort.labelled.targets) == 1
    cells = {one.name: own for one in evaluation.finished if (own := ranking_cells(evaluation, one))}

    def rows(grouping: Grouping) -> Iterator[Group]:
        # What Table 1 hides stays hidden, and so does what the tested and the others would give away of each other.
        in_table_one = grouping.publishable(cohort, case) & grouping.publishable(cohort, ~case)
        classes = [part & kind for part in (tested, ~tested) for kind in (case, ~case)]
        counted = grouping.publishable(cohort, *classes, hidden=~in_table_one) & (
            "cases" not in whole.withhold
        )
        shown = {name: grouping.publishable(cohort, *own, hidden=~counted) for name, own in cells.items()}
        nameable, patients = grouping.nameable(cohort, tested), grouping.patients(cohort, tested)
        for level in np.flatnonzero(patients[:-1]):
            member = tested & (grouping.level == level)
            withhold = set() if counted[level] else {"patients", "rows", "cases", "risk"}
            if cohort.patients < len(cohort):  # the levels' sum would count those who moved between them
                withhold.add("patients")
            if grouping.variable == evaluation.by and not counted[level]:  # its fold follows from the others'
                withhold.add("methods")
            yield Group(
                variable=grouping.variable,
                name=grouping.levels[level],
                patients=int(patients[level]),
                rows=int(member.sum()),
                cases=int((member & case).sum()),
                risk=float(cohort.risk_among(member)[0])
                if one_target and not cohort.sampling.on_outcome
                else None,
                methods=_measured(subsets, member, metrics) if _enough(evaluation, member) else {},
                withhold=frozenset(withhold),
                unlisted=not nameable[level],
                unshown=frozenset(name for name in shown if not shown[name][level]),
            )

    return [row for grouping in _groupings(evaluation) for row in rows(grouping)]


def target_rows(evaluation: Evaluation, methods: Sequence[str]) -> list[Group]:
    cohort, data, tested = evaluation.tested, evaluation.tested.labelled, is_tested(evaluation)
    if len(data.targets) == 1:
        return []
    subsets, risks = _subsets(evaluation, methods), cohort.risk_among(tested)
    metrics = [one for one in evaluation.target_metrics if one.name in ("auroc", *CALIBRATION)]
    at_risk, cases = data.at_risk & tested[:, None], data.cases & tested[:, None]
    patients, with_case, with_control, already_ill = (
        patients_by_target(cohort, cells)
        for cells in (at_risk, cases, at_risk & ~cases, tested[:, None] & ~at_risk)
    )
    # The targets' cases add up to the new diseases, which less the cases counts those who got two.
    counted = publishable_parts(with_case, hidden=np.minimum(with_case, with_control) <= SMALL)
    counted &= not is_small(patients_among(cohort.person[cases.sum(axis=1) > 1]))
    rows = []
    for target, name in enumerate(data.targets):
        enough = min(with_case[target], with_control[target]) > SMALL
        withhold = set() if counted[target] else {"cases", "risk"}
        withhold |= {"patients", "rows", "risk"} if is_small(already_ill[target]) else set()
        withhold |= {"patients"} if cohort.patients < len(cohort) else set()
        rows.append(
            Group(
                variable=TARGET,
                name=str(name),
                patients=int(patients[target]),
                rows=int(at_risk[:, target].sum()),
                cases=int(cases[:, target].sum()),
                risk=None if cohort.sampling.on_outcome else float(risks[target]),
                methods=_measured(subsets, None, metrics, target) if enough else {},
                withhold=frozenset(withhold),
                unlisted=not enough,
            )
        )
    return rows


def _groupings(evaluation: Evaluation) -> list[Grouping]:
    """Sites first."""
    cohort, histories = evaluation.tested, evaluation.tested.labelled.histories
    sites = [by_text(evaluation.by, cohort.strata[evaluation.by])] if evaluation.by else []
    strata = [by_text(name, cohort.strata[name]) for name in evaluation.subgroups if name != evaluation.by]
    return [*sites, by_sex(histories.sex), by_age(histories.age), *strata]


def _enough(evaluation: Evaluation, member: NDArray[np.bool_]) -> bool:
    """More than 10 patients are cases and, with one target, controls."""
    cases, controls = cases_and_controls(evaluation.tested, np.flatnonzero(member))
    return cases > SMALL and (controls > SMALL or len(evaluation.tested.labelled.targets) > 1)


def _subsets(evaluation: Evaluation, methods: Sequence[str]) -> Subsets:
    named = {method.name: method for method in evaluation.methods}
    return Subsets(replace(evaluation, methods=[named[name] for name in methods]))


def _measured(
    subsets: Subsets, member: NDArray[np.bool_] | None, metrics: Sequence[Metric], target: int | None = None
) -> Results:
    return {
        method: {
            name: SubgroupResult(mean=one.mean, ci=one.ci)
            for name, one in own.items()
            if one.mean is not None and one.ci
        }
        for method, own in subsets.measure(member, metrics, target).items()
    }
