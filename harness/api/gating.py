"""`harness gate`: repeats a baseline's run, and fails on a regression in quality or runtime."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ..analysis.gate import Limits
from ..core.declarations import validated
from ..engine.gate import check_baseline, update_baseline
from ..report.gate import junit_file, render_gate, write_junit
from ..results.baseline import Change, GateResult


@dataclass(frozen=True, repr=False)
class Verdict:
    exact: GateResult
    published: GateResult

    @property
    def changes(self) -> list[Change]:
        return self.exact.changes

    @property
    def notes(self) -> list[str]:
        return self.exact.notes

    @property
    def passed(self) -> bool:
        return not self.exact.failures

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return render_gate(self.exact, "table")


def gate(
    baseline: str | Path, *, update: bool = False, junit: str | Path | None = None, **options: Any
) -> Verdict:
    """Checks against a baseline, or with `update` writes one from `methods`, `dataset` and the options of `run`.

    The limits are `max_drop`, `max_rise`, `max_slowdown` and `min_seconds`.
    """
    limits = Limits(**{one.name: options.pop(one.name) for one in fields(Limits) if one.name in options})
    if junit is not None:
        junit_file(junit).check()
    action = update_baseline if validated("--update", bool, update) else check_baseline
    verdict = Verdict(*action(Path(baseline), options, limits))
    if junit is not None:
        write_junit(Path(junit), verdict.published)
    return verdict
