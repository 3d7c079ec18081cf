"""`harness run`: the comparison."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..analysis.evaluation import Evaluation
from ..analysis.leaderboard import leaderboard, ranks_across
from ..core.cohort import Cohort
from ..engine.fingerprints import versions
from ..engine.guests import guest
from ..engine.parameters import flat_settings
from ..report import formats, run_folder
from .datasets import Sources, named_sources
from .evaluating import as_json, evaluate
from .options import Options, plugin_paths
from .planning import Methods, Plan, make_plan
from .reporting import add_report, remove_report

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """A finished run. Printing it shows the leaderboard."""

    summary: dict[str, Any]  # what summary.json holds
    folder: Path

    @property
    def ok(self) -> bool:
        """Whether every method finished on every dataset."""
        return all(
            row["status"] == "ok" for dataset in self.summary["datasets"] for row in dataset["methods"]
        )

    @cached_property
    def leaderboard(self) -> "pd.DataFrame":
        """One row for each dataset and method, best first."""
        import pandas as pd

        return pd.DataFrame(formats.flat_rows(run_folder.typed(self.summary)))

    @cached_property
    def predictions(self) -> "pd.DataFrame":
        """One row for each method, patient and target. Patient data."""
        import pandas as pd

        return pd.read_parquet(self.folder / run_folder.PREDICTIONS)

    @cached_property
    def tables(self) -> "dict[str, dict[str, dict[str, pd.DataFrame]]]":
        """What each method learnt in the first fold: `tables[dataset][method][title]`. Patient data."""
        import pandas as pd

        return {
            dataset: {
                method: {title: pd.DataFrame(columns) for title, columns in tables.items()}
                for method, tables in methods.items()
            }
            for dataset, methods in run_folder.read_tables(self.folder).items()
        }

    def __repr__(self) -> str:
        return formats.render(run_folder.typed(self.summary), "table")


def run(methods: Methods, dataset: Sources, **options: Any) -> Comparison:
    """Compares methods on the same patients and splits, and writes the run's folder.

    `methods` are names, "all" or `Method` objects. `dataset` is a name, a study file or a `Cohort`, or a list
    or dict of them. The options are those of `harness run`, such as `set={"cmar.min_sup": 0.01}`, `folds=10`,
    `plugin="mine.py"` or `cache=False`.
    """
    chosen = Options.of(options)
    run_folder.check_free(chosen.out)
    plan = make_plan(methods, dataset, chosen)
    with run_folder.opened(chosen.out) as folder:
        evaluations = evaluate(plan, chosen, folder / run_folder.PRIVATE)
        summary = summarise(evaluations, repeatable(plan, dataset, chosen), folder)
        log.info("Writing %s", folder)
        remove_report(folder)
        run_folder.write_run(folder, summary, evaluations)
        if chosen.report:
            add_report(folder, summary, evaluations)
    return Comparison(summary, folder)


def summarise(evaluations: Sequence[Evaluation], settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    log.info("Computing intervals and tests")
    with guest("The metrics cannot be computed"):
        datasets = [leaderboard(evaluation, settings["seed"]) for evaluation in evaluations]
    return {
        "format": run_folder.FORMAT,
        "folder": str(folder),
        "seed": settings["seed"],
        "datasets": datasets,
        "ranks": ranks_across(datasets) if len(datasets) > 1 else None,
        "settings": settings,
        "versions": versions(),
    }


def repeatable(plan: Plan, datasets: Sources, options: Options) -> dict[str, Any]:
    """The arguments of `run` that decide the numbers."""

    def shown(source: Any) -> Any:
        return "a Cohort from Python" if isinstance(source, Cohort) else source

    settings = {name: getattr(options, name) for name in ("seed", "protocol", "folds", "repeats", "tune")}
    return as_json(
        {
            "methods": [entry.record.name for entry in plan.entries],
            "dataset": [shown(source) for source in named_sources(plan.registry, datasets).values()],
            "test_dataset": shown(options.test_dataset),
            "set": flat_settings(options.set),
            "plugin": plugin_paths(options.plugin),
            "reference": plan.reference,
            **settings,
        }
    )
