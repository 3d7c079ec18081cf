"""`harness explain`: which codes and periods a method relies on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from ..analysis.disclosure import published
from ..core.declarations import validated
from ..core.plugins import Method
from ..engine.datasets import DatasetSpec
from ..engine.models.explaining import explained
from ..engine.options import Options
from ..engine.parameters import Settings
from ..engine.plan import make_plan
from ..engine.plugin_files import Plugins
from ..report.explanation import PARTS, explanation_output, render_explanation, write_explanation
from ..results.explanation import CodeLoss, Explained, Loss
from ..store.outputs import new_or_given
from .comparison import frames

if TYPE_CHECKING:
    import pandas as pd

Top = Annotated[int, Field(ge=1)]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """With exact figures. Each frame has the largest loss first, and printing it shows them all."""

    exact: Explained

    @property
    def folder(self) -> Path:
        return Path(self.exact.folder)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.exact.model_dump(mode="json", exclude={"tables"})

    @cached_property
    def published(self) -> Explained:
        """What explanation.json holds."""
        return published(self.exact)

    @cached_property
    def codes(self) -> "pd.DataFrame":
        """The top codes, with their odds ratios."""
        return self._frame("codes", CodeLoss)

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
        return frames(self.exact.tables or {})

    def _frame(self, part: str, row: type[Loss] = Loss) -> "pd.DataFrame":
        import pandas as pd

        columns = dict.fromkeys([*PARTS[part][1], *row.model_fields])
        return pd.DataFrame(
            self.summary[part], columns=[name for name in columns if not name.endswith("without")]
        )

    def __repr__(self) -> str:
        return render_explanation(self.exact, "table")


def explain(
    method: str | Method,
    dataset: DatasetSpec,
    *,
    set: Settings = None,
    seed: int = 0,
    plugin: Plugins = None,
    out: str | Path | None = None,
    top: int = 15,
) -> Explanation:
    """Fits on four fifths of the patients, and measures what the ranking metric loses on the rest when a code,
    a group of codes, age, sex or a period is taken out. `top` is how many codes and groups are kept."""
    top, options = (
        validated("--top", Top, top),
        Options(set=set, seed=seed, plugin=plugin, protocol="holdout"),
    )
    with new_or_given(out, explanation_output) as folder:
        result = explained(make_plan(method, dataset, options), top).but(folder=str(folder))
        write_explanation(result)
    return Explanation(result)
