"""`harness fit`, `predict` and `show`: a model that can be used."""

import datetime
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from ..codes.names import code_name
from ..core.declarations import validated
from ..core.errors import BadInput
from ..core.plugins import Method
from ..engine.datasets import DatasetSpec, is_study
from ..engine.models.card import model_card
from ..engine.models.saved import FittedModel, model_file, read_model, train_model
from ..engine.options import Options
from ..engine.parameters import Settings
from ..engine.plan import make_plan
from ..engine.plugin_files import Plugins, read_plugin_files
from ..engine.registry import load_registry
from ..report.model_card import render_card
from ..results.model_card import ModelCard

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
    """Trains on the whole cohort, but for a tuning part if the method needs one, and saves to `out` if given."""
    plan = make_plan(method, dataset, Options(set=set, seed=seed, tune=tune, plugin=plugin, cache=False))
    if out is not None:
        model_file(out).check()
    model = train_model(plan, plan.single("fit"), to_save=out is not None)
    if out is not None:
        model.save(out)
    return model


def load_model(path: str | Path, plugin: Plugins = None) -> FittedModel:
    return read_model(Path(path), load_registry(read_plugin_files(plugin)))


def fitted(model: FittedModel | str | Path, plugin: Plugins) -> FittedModel:
    return model if isinstance(model, FittedModel) else load_model(model, plugin)


def predict(
    model: FittedModel | str | Path,
    dataset: str | Path | Mapping[str, Any],
    date: str | datetime.date,
    out: str | Path | None = None,
    *,
    everybody: bool = False,
    reasons: int = 0,
    plugin: Plugins = None,
) -> "pd.DataFrame":
    """Scores those in a study's [source] whom the model's own study would have taken on `date`.

    The frame's `attrs["left_out"]` counts the others by reason. `everybody` scores all who are under observation,
    and `reasons` adds so many of each patient's codes that move the score most.
    """
    from ..cohorts.scoring import Eligibility, people_on  # DuckDB and pandas are slow to import
    from ..cohorts.study import read_study
    from ..report.scores import reason_columns, scores_file, scores_frame, write_scores

    day, reasons = _day(date), validated("--reasons", Annotated[int, Field(ge=0, le=100)], reasons)
    if not is_study(dataset):
        raise BadInput(
            "--dataset must be a study file (.toml), or in Python a dict, with the records to score."
        )
    if out is not None:
        scores_file(out).check()
    model = fitted(model, plugin)
    if model.simulated:
        log.warning("this model was trained on simulated data, so its scores say nothing about real patients")
    known = dict(zip(model.targets, model.target_codes, strict=True)), model.study, model.ages
    eligibility = Eligibility(model.window.history_days, *() if everybody else known)
    people = people_on(source := read_study(dataset), day, eligibility)
    model.check_records(source.path.name, people.histories)
    histories = model.respelt(people.histories)
    log.info("Scoring")
    scores = model.scores(histories)
    columns = {
        "score": scores,
        "probability": model.probabilities(scores),
        "decision": model.calibration.decisions(scores).astype(np.int8),
    }
    if reasons:
        log.info("Finding the reasons")
        name = partial(code_name, given={**model.names, **people.code_names})
        columns |= reason_columns(model.reasons(histories, scores, reasons), histories.codes, name)
    frame = scores_frame(
        people.ids, model.targets, np.ones(scores.shape, bool) if everybody else people.at_risk, columns
    )
    if out is not None:
        write_scores(Path(out), frame)
    frame.attrs["left_out"] = people.left_out
    return frame


@dataclass(frozen=True, repr=False)
class Shown:
    """A saved model in ordinary units. Printing it shows what `harness show` does."""

    card: ModelCard

    @property
    def summary(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return self.card.model_dump(mode="json")

    def __repr__(self) -> str:
        return render_card(self.card, "table")


def show(model: FittedModel | str | Path, *, plugin: Plugins = None) -> Shown:
    """What a model predicts, for whom and from what, with its whole equation or rules where it has them."""
    return Shown(model_card(fitted(model, plugin)))


def _day(date: str | datetime.date) -> datetime.date:
    try:
        return datetime.date.fromisoformat(str(date).strip()[:10])
    except ValueError:
        raise BadInput(f'--date "{date}" is not a day. Write it like 2008-12-31.') from None
