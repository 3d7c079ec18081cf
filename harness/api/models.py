"""`harness fit` and `harness predict`: a model that can be used."""

import datetime
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import BadInput, MethodFailed
from ..core.plugins import Method, ranking_metric
from ..engine.guests import guest
from ..engine.parameters import REQUIRED, Settings, parameters_of
from ..engine.plugin_files import read_plugin_files
from ..engine.private import check_replaceable, private_file
from ..engine.registry import load_registry
from ..engine.saved import FittedModel, check_model_path, read_model, require_saveable
from ..engine.splits import training_split
from ..engine.training import build, train_model
from ..report.markup import spreadsheet_text
from .datasets import Source, is_study, load, warn_of_unseen_codes
from .options import Options, Plugins, plugin_paths
from .planning import read_request

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


def fit(
    method: str | Method,
    dataset: Source,
    out: str | Path | None = None,
    *,
    set: Settings = None,
    seed: int = 0,
    tune: bool = False,
    plugin: Plugins = None,
) -> FittedModel:
    """Trains on the whole cohort but its tuning part, calibrates on that, and saves to `out` if given."""
    request = read_request(method, dataset, Options(set=set, seed=seed, tune=tune, plugin=plugin))
    if len(request.entries) > 1 or len(request.sources) > 1:
        raise BadInput("A model is one method on one dataset. Name one of each.")
    chosen, [(name, source)] = request.entries[0].record, request.sources.items()
    choices = request.choices[chosen.name]
    if out is not None:
        check_model_path(Path(out))
        with guest(f"{chosen.name} failed", MethodFailed):
            require_saveable(chosen.name, build(chosen, seed, choices[0]))

    cohort = load(request.registry, source, seed, request.settings[name])
    data, split = cohort.labelled, training_split(name, cohort, seed)
    metric = request.registry.metric(ranking_metric(len(data.targets)))
    log.info("Fitting %s", chosen.name)
    with guest(f"{chosen.name} failed", MethodFailed):
        trained = train_model(chosen, choices, seed, data[split.train], data[split.tuning], metric)
    model = FittedModel(
        chosen.name,
        _defaults(chosen) | trained.parameters,
        seed,
        trained.model,
        trained.calibration,
        data.targets,
        data.target_codes,
        data.histories.codes,
        cohort.window,
        cohort.sampling,
        cohort.simulated,
        list(trained.report.notes),
    )
    if out is not None:
        model.save(out)
    return model


def load_model(path: str | Path, plugin: Plugins = None) -> FittedModel:
    return read_model(Path(path), load_registry(read_plugin_files(plugin_paths(plugin))))


def predict(
    model: FittedModel | str | Path,
    dataset: str | Path,
    date: str | datetime.date,
    out: str | Path | None = None,
    *,
    plugin: Plugins = None,
) -> "pd.DataFrame":
    """Scores everybody whom a study file's [source] has under observation on `date`."""
    import pandas as pd

    from ..cohorts.designs import histories_on
    from ..cohorts.study import read_study

    day = _day(date)
    if not is_study(dataset):
        raise BadInput(f'--dataset "{dataset}" must be a study file (.toml) with the records to score.')
    if out is not None:
        check_replaceable(Path(out), b"patient,target,score", "a file of scores")
    fitted = model if isinstance(model, FittedModel) else load_model(model, plugin)
    if fitted.simulated:
        log.warning("this model was trained on simulated data, so its scores say nothing about real patients")
    ids, histories = histories_on(read_study(Path(dataset)), day, fitted.window.history_days)
    warn_of_unseen_codes(Path(dataset).name, histories, fitted.codes)
    log.info("Scoring")
    scores = fitted.scores(histories)
    numbers = {
        "score": scores,
        "probability": fitted.probabilities(scores),
        "decision": fitted.calibration.decisions(scores).astype(np.int8),
    }

    def frame(patients: Any, targets: Any) -> "pd.DataFrame":
        keys = {"patient": np.repeat(patients, len(targets)), "target": np.tile(targets, len(patients))}
        return pd.DataFrame(
            keys | {name: cells.ravel() for name, cells in numbers.items() if cells is not None}
        )

    if out is not None:
        with private_file(Path(out)) as path:
            as_text = ([spreadsheet_text(str(name)) for name in names] for names in (ids, fitted.targets))
            frame(*as_text).to_csv(path, index=False)
    return frame(ids, fitted.targets)


def _defaults(method: Method) -> dict[str, Any]:
    """Saved with the model, so that it is rebuilt alike after a release changes one."""
    defaults = {
        key: one.default for key, one in parameters_of(method.build).items() if one.default is not REQUIRED
    }
    return {key: value for key, value in defaults.items() if isinstance(value, bool | int | float | str)}


def _day(date: str | datetime.date) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(date).strip()[:10])
    except ValueError:
        raise BadInput(f'--date "{date}" is not a day. Write it like 2008-12-31.') from None
