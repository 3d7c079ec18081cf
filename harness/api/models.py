"""`harness fit` and `harness predict`: a model that can be used."""

import datetime
import logging
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.errors import BadInput
from ..core.plugins import Method
from ..engine.datasets import DatasetSpec, is_study, warn_of_unseen_codes
from ..engine.options import Options
from ..engine.parameters import Settings
from ..engine.plan import make_plan
from ..engine.plugin_files import Plugins, read_plugin_files
from ..engine.registry import load_registry
from ..engine.saved import FittedModel, model_file, read_model, train_model

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def fit(
    method: str | Method,
    dataset: DatasetSpec,
    out: str | Path | None = None,
    *,
    set: Settings = None,
    seed: int = 0,
    tune: bool = False,
    plugin: Plugins = None,
) -> FittedModel:
    """Trains on the whole cohort but its tuning part, calibrates on that, and saves to `out` if given."""
    plan = make_plan(method, dataset, Options(set=set, seed=seed, tune=tune, plugin=plugin, cache=False))
    if out is not None:
        model_file(out).check()
    model = train_model(plan, plan.single("fit"), to_save=out is not None)
    if out is not None:
        model.save(out)
    return model


def load_model(path: str | Path, plugin: Plugins = None) -> FittedModel:
    return read_model(Path(path), load_registry(read_plugin_files(plugin)))


def predict(
    model: FittedModel | str | Path,
    dataset: str | Path,
    date: str | datetime.date,
    out: str | Path | None = None,
    *,
    plugin: Plugins = None,
) -> "pd.DataFrame":
    """Scores everybody whom a study file's [source] has under observation on `date`."""
    from ..cohorts.scoring import histories_on  # DuckDB and pandas are slow to import
    from ..cohorts.study import read_study
    from ..report.scores import scores_file, scores_frame, write_scores

    day = _day(date)
    if not is_study(dataset):
        raise BadInput(f'--dataset "{dataset}" must be a study file (.toml) with the records to score.')
    if out is not None:
        scores_file(out).check()
    fitted = model if isinstance(model, FittedModel) else load_model(model, plugin)
    if fitted.simulated:
        log.warning("this model was trained on simulated data, so its scores say nothing about real patients")
    ids, histories = histories_on(read_study(Path(dataset)), day, fitted.window.history_days)
    warn_of_unseen_codes(Path(dataset).name, fitted.respelt(histories), fitted.codes)
    log.info("Scoring")
    scores = fitted.scores(histories)
    columns = {
        "score": scores,
        "probability": fitted.probabilities(scores),
        "decision": fitted.calibration.decisions(scores).astype(np.int8),
    }
    if out is not None:
        write_scores(Path(out), ids.tolist(), fitted.targets, columns)
    return scores_frame(ids.tolist(), fitted.targets, columns)


def _day(date: str | datetime.date) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(date).strip()[:10])
    except ValueError:
        raise BadInput(f'--date "{date}" is not a day. Write it like 2008-12-31.') from None
