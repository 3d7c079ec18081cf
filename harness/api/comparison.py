"""`harness run` and `harness report`."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.disclosure import published
from ..analysis.evaluation import Evaluation
from ..analysis.figures import figures
from ..analysis.warnings import recorded_warnings
from ..engine.evaluating import evaluate, summarise
from ..engine.experiment_file import read_experiment
from ..engine.options import Options
from ..engine.plan import make_plan
from ..engine.request import Datasets, Methods
from ..report import formats, page, run_folder
from ..results.experiment import is_study_file
from ..results.explanation import Tables
from ..results.figures import Figures
from ..results.summary import Summary
from ..store.outputs import new_or_given

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A finished run, with exact figures. Printing it shows the leaderboard."""

    exact: Summary
    figures: Figures | None  # None without a report
    learnt: dict[str, dict[str, Tables]]

    @property
    def folder(self) -> Path:
        return Path(self.exact.folder)

    @property
    def ok(self) -> bool:
        """Whether every method finished on every dataset."""
        return self.exact.ok

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What private/summary.json holds."""
        return self.exact.model_dump(mode="json")

    @cached_property
    def published(self) -> Summary:
        """What summary.json holds."""
        return published(self.exact)

    @cached_property
    def published_figures(self) -> Figures | None:
        return self.figures and published(self.figures, self.exact)

    @cached_property
    def leaderboard(self) -> "pd.DataFrame":
        """One row for each dataset and method, best first."""
        import pandas as pd

        return pd.DataFrame(formats.flat_rows(self.exact))

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """One row for each method, patient and target. Patient data."""
        import pandas as pd

        return pd.read_parquet(self.folder / run_folder.PREDICTIONS)

    @cached_property
    def tables(self) -> "dict[str, dict[str, dict[str, pd.DataFrame]]]":
        """What each method learnt in the first fold: `tables[dataset][method][title]`. Patient data."""
        return {
            name: {method: frames(own) for method, own in all.items()} for name, all in self.learnt.items()
        }

    def __repr__(self) -> str:
        return formats.render(self.exact, "table")


def run(methods: Methods | Path | None = None, dataset: Datasets | None = None, **options: Any) -> Comparison:
    """Compares methods on the same patients and splits, and writes the run's folder.

    `methods` are names, "all" or `Method` objects, or a dict of tables such as `{"small": {"use": "lightgbm",
    "leaves": 4}}`. `dataset` is a name, a study file or a `Cohort`, or a list or dict of them. An experiment file
    comes first or as `experiment`, and the rest then amend it. The options are those of `harness run`, such as
    `set={"cmar.min_support": 0.01}`, `folds=10`, `plugin="mine.py"` or `cache=False`.
    """
    if isinstance(methods, str | Path) and is_study_file(str(methods)):
        methods, options["experiment"] = None, methods
    named = {"methods": methods, "dataset": dataset}
    arguments: dict[str, Any] = options | {name: given for name, given in named.items() if given is not None}
    if experiment := arguments.pop("experiment", None):
        arguments = read_experiment(Path(experiment), arguments)
        arguments.pop("format", None)
    return compare(arguments)


def compare(arguments: dict[str, Any], announce: Callable[[Summary], None] = lambda _: None) -> Comparison:
    """`announce` gets the summary before the report is drawn."""
    methods, dataset = arguments.pop("methods", "all"), arguments.pop("dataset", ())
    options = Options.of(arguments)
    with new_or_given(options.out, run_folder.run_output) as folder:
        with recorded_warnings() as found:
            plan = make_plan(methods, dataset, options)
            evaluations = evaluate(plan, plan.tasks(), partial(_preload, options))
            summary = summarise(plan, evaluations)
        placed = {warning for evaluation in evaluations for warning in evaluation.warnings}
        others = [warning for warning in dict.fromkeys(found) if warning not in placed]
        announce(summary := summary.but(folder=str(folder), warnings=others))
        return written(summary, evaluations, options.report)


def written(summary: Summary, evaluations: Sequence[Evaluation], report: bool) -> Comparison:
    log.info("Writing %s", summary.folder)
    drawn = Figures(datasets=list(map(figures, evaluations))) if report else None
    run_folder.write_run(summary, drawn, evaluations)
    return Comparison(summary, drawn, {one.name: one.tables for one in evaluations})


def write_report(folder: str | Path) -> Path:
    """Writes report.html and the plot files again, from summary.json and figures.json. Returns the page."""
    run_folder.write_page(Path(folder))
    return Path(folder, page.PAGE)


def frames(tables: Tables) -> "dict[str, pd.DataFrame]":
    import pandas as pd

    return {title: pd.DataFrame(columns) for title, columns in tables.items()}


def _preload(options: Options) -> None:
    """What comes after the jobs is slow to import, and this process has nothing to do while they run."""
    if options.debug:
        return
    for module in ("scipy.optimize", "pandas", "harness.report.predictions"):
        import_module(module)
    if options.report:
        page.preload()
