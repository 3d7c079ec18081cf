"""`harness gate`: repeats a baseline's run, and fails on a regression in quality or runtime."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.declarations import validated
from ..engine.gate import check_baseline, update_baseline
from ..engine.parameters import flat_settings
from ..report.gate import junit_file, render_gate, write_junit
from ..results.baseline import Change, GateLimits, GateResult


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

    The limits are `limit`, `max_drop`, `max_rise`, `max_slowdown` and `min_seconds`; an update stores them.
    `experiment` names a file in place of `methods` and `dataset`.
    """
    limits = {name: options.pop(name) for name in GateLimits.model_fields if name in options}
    limits["limit"] = flat_settings(limits.get("limit"), "--limit")
    if junit is not None:
        junit_file(junit).check()
    action = update_baseline if validated("--update", bool, update) else check_baseline
    verdict = Verdict(*action(Path(baseline), options, limits))
    if junit is not None:
        write_junit(Path(junit), verdict.published)
    return verdict
