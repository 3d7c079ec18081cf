"""`harness validate`: a saved model on new labelled data."""

from collections.abc import Sequence
from pathlib import Path

from ..analysis.warnings import recorded_warnings
from ..engine.datasets import DatasetSpec
from ..engine.evaluating import summarise
from ..engine.models.saved import FittedModel
from ..engine.models.validation import validation
from ..engine.options import Options
from ..engine.parameters import Settings
from ..engine.plan import make_plan
from ..engine.plugin_files import Plugins
from ..report.run_folder import run_output
from ..store.outputs import new_or_given
from .comparison import Comparison, written
from .models import fitted


def validate(
    model: FittedModel | str | Path,
    dataset: DatasetSpec,
    *,
    set: Settings = None,
    seed: int = 0,
    subgroups: str | Sequence[str] | None = None,
    plugin: Plugins = None,
    out: str | Path | None = None,
    report: bool = True,
) -> Comparison:
    """Tests the model and its calibration as they are on every row, and writes a run's folder."""
    file = "a model from Python" if isinstance(model, FittedModel) else str(model)
    with new_or_given(out, run_output) as folder, recorded_warnings() as warnings:
        model = fitted(model, plugin)
        # To a plan, it is a method that was trained elsewhere.
        options = Options(set=set, seed=seed, subgroups=subgroups, plugin=plugin, scores={model.method: file})
        plan = make_plan([], dataset, options)
        evaluations = [validation(plan, model)]
        summary = summarise(plan, evaluations)
        settings = summary.settings.but(methods=[model.method], scores={}, model=file, protocol="external")
        return written(
            summary.but(folder=str(folder), settings=settings, warnings=list(dict.fromkeys(warnings))),
            evaluations,
            report,
        )
