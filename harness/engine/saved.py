"""A fitted model, and its file. The file holds data only: the code comes from the installed plugin."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..analysis.calibration import Calibration
from ..core.cohort import Sampling, Window
from ..core.errors import BadInput, MethodFailed
from ..core.histories import Histories
from ..core.model import Model
from ..core.validation import valid_scores
from ..store.archive import MANIFEST, Damaged, read_archive, write_archive
from .fingerprints import versions
from .guests import guest
from .parameters import restored
from .private import check_replaceable, private_file
from .registry import Registry
from .training import build

FORMAT = 1
KIND = "harness model"


@dataclass(frozen=True, eq=False)
class FittedModel:
    method: str
    parameters: dict[str, Any]
    seed: int
    model: Model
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
        with guest(f"{self.method} cannot score these patients", MethodFailed):
            return valid_scores(self.model.predict(histories), len(histories), len(self.targets))

    def probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64] | None:
        """None where the training sample does not say how common the outcome is."""
        if self.sampling.at_sampled_ratio:
            return None
        return self.calibration.probabilities(scores, self.sampling.reweight_to)

    def save(self, path: str | Path) -> None:
        require_saveable(self.method, self.model)
        check_model_path(Path(path))
        parts = {name: vars(getattr(self, name)) for name in ("calibration", "window", "sampling")}
        with guest(f"{self.method} cannot be saved", MethodFailed):
            parts["model"] = self.model.state()  # type: ignore[attr-defined]
        parts["parameters"] = {
            key: str(one) if isinstance(one, Path) else one for key, one in self.parameters.items()
        }
        content = {"kind": KIND, "format": FORMAT, "versions": versions(), **vars(self), **parts}
        try:
            with private_file(Path(path)) as draft:
                write_archive(draft, content, compress=True)
        except TypeError as error:
            raise MethodFailed(f"{self.method} cannot be saved: {error}") from error


def check_model_path(path: Path) -> None:
    check_replaceable(path, MANIFEST.encode(), "a saved model")


def require_saveable(name: str, model: Model) -> None:
    if not (hasattr(model, "state") and hasattr(model, "restore")):
        raise BadInput(f"{name} cannot be saved: its model needs state() and restore(state) methods.")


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
    with guest(damaged):
        name = content["method"]
        if name not in registry.entries["method"]:
            raise BadInput(
                f'{path} needs the method "{name}". Install its plugin, or give its file with --plugin.'
            )
        method = registry.method(name)
        model = build(method, content["seed"], restored(method.build, content["parameters"]))
        require_saveable(name, model)
        model.restore(content["model"])  # type: ignore[attr-defined]
        del content["versions"]
        for part, kind in {"calibration": Calibration, "window": Window, "sampling": Sampling}.items():
            content[part] = kind(**content[part])
        content["model"] = model
        return FittedModel(**content)
