"""A fitted model, and its file. The file holds data only: the code comes from the installed plugin."""

import logging
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.calibration import Calibration
from ..codes.respelling import trained_spelling
from ..core.cohort import Sampling, Window
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Histories
from ..store.archive import MANIFEST, Damaged, read_archive, write_archive
from ..store.outputs import Output
from .evaluating import search
from .executors.hosted import HostedModel
from .fingerprints import versions
from .parameters import parameters_of, restored
from .plan import Plan, Variant
from .plugin_errors import calling_plugin
from .registry import Registry

log = logging.getLogger(__name__)

FORMAT = 2  # beside 1, the horizon may be unknown, and a weekly grid says how it counts drugs
KIND = "harness model"
PARTS = {"calibration": Calibration, "window": Window, "sampling": Sampling}


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Its method runs in a worker, which lasts as long as this object."""

    method: str
    parameters: dict[str, Any]
    seed: int
    model: HostedModel
    calibration: Calibration
    targets: Sequence[str]
    target_codes: Sequence[Sequence[str]]
    codes: Sequence[str]  # of the training histories
    window: Window
    sampling: Sampling
    simulated: bool
    notes: Sequence[str]

    def scores(self, histories: Histories) -> NDArray[np.float64]:
        """Patients x targets; higher is more at risk."""
        return self.model.predict(self.respelt(histories))

    def respelt(self, histories: Histories) -> Histories:
        """With each code spelt as it was in training."""
        respell = trained_spelling(self.codes)
        return (
            histories
            if all(respell(code) == code for code in histories.codes)
            else histories.renamed(respell)
        )

    def probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """None where the training sample does not say how common the outcome is."""
        if self.sampling.at_sampled_ratio:
            return None
        return self.calibration.probabilities(scores, self.sampling.reweight_to)

    def save(self, path: str | Path) -> None:
        require_saveable(self.model)
        parts = {name: vars(getattr(self, name)) for name in PARTS} | {"model": self.model.state()}
        parts["parameters"] = {
            key: str(one) if isinstance(one, Path) else one for key, one in self.parameters.items()
        }
        content = {"kind": KIND, "format": FORMAT, "versions": versions(), **vars(self), **parts}
        try:
            with model_file(path).writing() as files:
                write_archive(files.path(Path(path), private=True), content, compress=True)
        except TypeError as error:
            raise MethodFailed(f"{self.method} cannot be saved: {error}") from error


def model_file(path: str | Path) -> Output:
    def is_model(file: Path) -> bool:
        try:
            with zipfile.ZipFile(file) as archive, archive.open(MANIFEST) as manifest:
                return manifest.read(100).startswith(f'{{"kind": "{KIND}"'.encode())
        except Exception:  # zipfile and zlib each have several ways to say it
            return False

    return Output.file("a saved model", path, is_model)


def require_saveable(model: HostedModel) -> None:
    model.method.require_findable("a saved model")
    if not model.can_be_saved():
        raise BadInput(
            f"{model.method.name} cannot be saved: its model needs state() and restore(state) methods."
        )


def train_model(plan: Plan, variant: Variant, *, to_save: bool) -> FittedModel:
    """On the whole cohort but its tuning part, which chooses among the candidates and calibrates."""
    seed, ref, parameters = variant.seed, variant.entry.ref, variant.candidates[0]
    model = HostedModel.of(ref, parameters, seed)
    task = plan.training_task()
    if to_save:
        model.build()
        require_saveable(model)
    cohort, data, [split] = task.cohort, task.cohort.labelled, task.splits
    if len(variant.candidates) > 1:
        [found] = search(plan, [task])
        if found.failure:
            raise MethodFailed(f"{variant.name} failed: {found.failure.cause}")
        parameters = dict(found.best[split][1].parameters)
        model = HostedModel.of(ref, parameters, seed)
    log.info("Fitting %s", variant.name)
    fit = model.fit(data[split.train], data[split.tuning])
    # The defaults are saved too, so that the model is rebuilt alike after a release changes one.
    declared = parameters_of(variant.entry.record.build).values()
    defaults = {
        one.name: one.default for one in declared if isinstance(one.default, bool | int | float | str)
    }
    return FittedModel(
        ref.name,
        defaults | parameters,
        seed,
        model,
        Calibration.fit(fit.tuning_scores, cohort, split.train, split.tuning, variant.entry.record.scores),
        data.targets,
        data.target_codes,
        data.histories.codes,
        cohort.window,
        cohort.sampling,
        cohort.simulated,
        fit.notes,
    )


def read_model(path: Path, registry: Registry) -> FittedModel:
    damaged = f"{path} is damaged, or is not a model from harness fit"
    try:
        content = read_archive(path)
    except Damaged as error:
        raise BadInput(f"{damaged}. Copy it or fit it again.") from error
    if content.pop("kind", None) != KIND or not isinstance(form := content.pop("format", None), int):
        raise BadInput(f"{damaged}.")
    if form > FORMAT:
        raise BadInput(f"{path} has format {form}, from a newer harness. Upgrade harness to read it.")
    with calling_plugin(damaged):
        if (name := content["method"]) not in registry.entries["method"]:
            raise BadInput(
                f'{path} needs the method "{name}". Install its plugin, or give its file with --plugin.'
            )
        entry = registry.entry("method", name)
        model = HostedModel.of(
            entry.ref, restored(entry.record.build, content["parameters"]), content["seed"]
        )
        model.restore(content["model"], len(content["targets"]))
        del content["versions"]
        content.update({part: kind(**content[part]) for part, kind in PARTS.items()}, model=model)
        return FittedModel(**content)
