"""A fitted model, and its file. The file holds data only: the code comes from the installed plugin."""

import logging
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.calibration import Calibration
from ...analysis.reasons import Reasons
from ...codes.respelling import trained_spelling
from ...core.cohort import Question, Sampling, Window
from ...core.errors import BadInput, MethodFailed
from ...core.histories import Histories
from ...core.kinds import kind_of
from ...store.archive import MANIFEST, Damaged, read_archive, write_archive
from ...store.outputs import Output
from ..datasets import warn_of_unseen_codes
from ..evaluating import search
from ..executors.hosted import HostedModel
from ..fingerprints import versions
from ..jobs import IGNORES_VALUES
from ..parameters import parameters_of, restored
from ..plan import Plan, Variant
from ..plugin_errors import calling_plugin
from ..registry import Registry
from .overlap import PatientSketch
from .usual import Usual

log = logging.getLogger(__name__)

FORMAT = 3  # each version's new fields have defaults that mean what the older files did
KIND = "harness model"
PARTS = {
    "calibration": Calibration,
    "window": Window,
    "sampling": Sampling,
    "question": Question,
    "patients": PatientSketch,
    "usual": Usual,
}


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
    question: Question = field(default_factory=Question)
    study: dict[str, Any] | None = None  # its [outcome] and [design], where a study made the cohort
    ages: tuple[int, int] | None = None  # of the training rows, unless a study's rules chose those
    names: Mapping[str, str] = field(default_factory=dict)  # of codes, as the source gave them
    patients: PatientSketch | None = None
    usual: Usual = field(default_factory=Usual)

    def scores(self, histories: Histories) -> NDArray[np.float64]:
        """Patients x targets; higher is more at risk."""
        return self.model.predict(self.respelt(histories))

    def reasons(self, histories: Histories, scores: NDArray[np.float64], count: int) -> Reasons:
        """Of histories that are `respelt`."""
        found = self.model.reasons(histories, scores, count)
        return replace(found, value=found.value * np.nan) if IGNORES_VALUES in self.notes else found

    def respelt(self, histories: Histories) -> Histories:
        """With each code spelt as it was in training."""
        respell = trained_spelling(self.codes)
        return (
            histories
            if all(respell(code) == code for code in histories.codes)
            else histories.renamed(respell)
        )

    def check_records(self, name: str, histories: Histories) -> None:
        """Says how they differ from those of training, and refuses those that the model would mostly misread."""
        if IGNORES_VALUES not in self.notes:
            self.usual.require_same_units(name, histories, trained_spelling(self.codes), self.codes)
        histories = self.respelt(histories)
        warn_of_unseen_codes(name, histories, self.codes)
        if absent := sorted(set(map(kind_of, self.codes)) - set(map(kind_of, histories.codes))):
            log.warning("%s has no %s codes, though the training data had", name, " or ".join(absent))
        self.usual.warn_of_absent_codes(name, histories)

    @property
    def gives_risk(self) -> bool:
        """Not where the training sample does not say how common the outcome is."""
        return self.calibration.kind == "risk" or not self.sampling.at_sampled_ratio

    def probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64] | None:
        return self.calibration.probabilities(scores, self.sampling.reweight_to) if self.gives_risk else None

    def save(self, path: str | Path) -> None:
        require_saveable(self.model)
        parts = {name: (part := getattr(self, name)) and vars(part) for name in PARTS}
        parts["model"] = self.model.state()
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
    """The tuning part chooses among the candidates. It is held out of the last fit only if that needs it."""
    seed, ref, parameters = variant.seed, variant.entry.ref, variant.candidates[0]
    model = HostedModel.of(ref, parameters, seed)
    task = plan.training_task()
    model.build()
    if to_save:
        require_saveable(model)
    cohort, data, [split] = task.cohort, task.cohort.labelled, task.splits
    if len(variant.candidates) > 1:
        [found] = search(plan, [task])
        if found.failure:
            raise MethodFailed(f"{variant.name} failed: {found.failure.cause}")
        parameters = dict(found.best[split][1].parameters)
        model = HostedModel.of(ref, parameters, seed)
        model.build()
    train, tuning, kind = split.train, split.tuning, variant.entry.record.scores
    if everybody := kind != "rank" and not model.uses_tuning():
        rows = cohort.order[np.isin(cohort.order, np.append(train, tuning))]
        train, tuning = np.random.default_rng(0).permutation(rows), rows[:0]  # in an order that no seed moves
    log.info("Fitting %s", variant.name)
    fit = model.fit(data[train], data[tuning])
    scores, scored = (
        (model.predict(data.histories[train]), train) if everybody else (fit.tuning_scores, tuning)
    )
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
        Calibration.fit(scores, cohort, train, scored, kind),
        data.targets,
        data.target_codes,
        data.histories.codes,
        cohort.window,
        cohort.sampling,
        cohort.simulated,
        fit.notes,
        cohort.question,
        study := _rules_of(cohort.study),
        _ages(data.histories.age) if not study or study["design"]["kind"] == "given" else None,
        dict(cohort.code_names),
        PatientSketch.of(cohort),
        Usual.of(data.histories),
    )


def _rules_of(study: Mapping[str, Any] | None) -> dict[str, Any] | None:
    """Nothing of where its records are."""
    if not study or "design" not in study:
        return None
    design = {key: value for key, value in study["design"].items() if key != "path"}
    return {"outcome": study.get("outcome", {}), "design": design}


def _ages(age: NDArray[np.float32]) -> tuple[int, int] | None:
    """From the youngest to the end of the oldest's decade. On a birthday, an age can be a shade short."""
    known = age[np.isfinite(age)]
    return (int(known.min() + 0.01), int(known.max()) // 10 * 10 + 9) if len(known) else None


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
        content.update(
            {part: kind(**content[part]) for part, kind in PARTS.items() if content.get(part)}, model=model
        )
        return FittedModel(**content)
