"""The published view: what any file outside `private/` may say.

It names no absolute path. For real patients it has three decimals at most, no value of a single fold, and
nothing from which a count of 1 to 10 could be worked out.
"""

from collections.abc import Callable
from typing import Any

from ...results.baseline import Change, Mark
from ...results.experiment import Experiment
from ...results.explanation import Explained
from ...results.figures import Figures
from ...results.summary import Summary
from ..redaction import without_paths
from .explanation import explanation_view
from .figures import figures_view
from .records import Value, mapped
from .summary import summary_view

VIEWS: dict[type, Callable[..., Any]] = {
    Summary: summary_view,
    Figures: figures_view,
    Explained: explanation_view,
    Experiment: lambda experiment: experiment,
}


def published(record: Value, *exact: Summary) -> Value:
    """Of a summary, an experiment, an explanation, or figures together with their exact summary."""
    return mapped(VIEWS[type(record)](record, *exact), str, without_paths)


def published_change(change: Change, now: Mark) -> Change:
    """`now` is today's mark from the published summary. A baseline of version 1 may hold what that withholds."""
    metrics = {
        name: None if now.metrics.get(name, 0) is None else value
        for name, value in change.before.metrics.items()
    }
    return change.but(before=change.before.but(metrics=metrics), now=now)
