"""The classifiers of XGBoost, LightGBM and CatBoost: quiet, scored by their margins, saved in their own formats.

A library is recognised by its classes' module, so it is loaded only where the user's estimator has loaded it.
"""

import os
import warnings
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..core.errors import BadInput
from ..core.model import State
from ..store.allowance import cores
from ..store.scratch import scratch
from .skops_files import dump_estimator, load_estimator


class Library(Protocol):
    """`trees` is what `fit` and `load` return."""

    def set_defaults(self, estimator: Any) -> None: ...
    def fit(self, estimator: Any, x: Any, y: NDArray, **options: Any) -> Any: ...
    def margins(self, trees: Any, x: Any) -> NDArray: ...
    def dump(self, trees: Any) -> bytes: ...
    def load(self, estimator: Any, saved: bytes) -> Any: ...


class XGBoost:
    def set_defaults(self, estimator: Any) -> None:
        pass

    def fit(self, estimator: Any, x: Any, y: NDArray, **options: Any) -> Any:
        return estimator.fit(x, y, verbose=bool(estimator.verbosity), **options)

    def margins(self, trees: Any, x: Any) -> NDArray:
        return trees.predict(x, output_margin=True)

    def dump(self, trees: Any) -> bytes:
        return bytes(trees.get_booster().save_raw("ubj"))

    def load(self, estimator: Any, saved: bytes) -> Any:
        estimator.load_model(bytearray(saved))  # the format lacks `missing`, which the estimator has
        return estimator


class LightGBM:
    def set_defaults(self, estimator: Any) -> None:
        _set_default(estimator, "verbosity", -1, "verbose")

    def fit(self, estimator: Any, x: Any, y: NDArray, **options: Any) -> Any:
        with warnings.catch_warnings():  # LightGBM 4.6 has nothing but eval_set
            warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
            return estimator.fit(x, y, **options).booster_

    def margins(self, trees: Any, x: Any) -> NDArray:
        return trees.predict(x, raw_score=True)

    def dump(self, trees: Any) -> bytes:
        return trees.model_to_string().encode()

    def load(self, estimator: Any, saved: bytes) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=saved.decode())


class CatBoost:
    def set_defaults(self, estimator: Any) -> None:
        _set_default(estimator, "logging_level", "Silent", "verbose", "silent")
        _set_default(estimator, "allow_writing_files", False, "train_dir")
        _set_default(estimator, "thread_count", _job_threads())

    def fit(self, estimator: Any, x: Any, y: NDArray, **options: Any) -> Any:
        return estimator.fit(x, y, **options)

    def margins(self, trees: Any, x: Any) -> NDArray:
        return trees.predict(x, prediction_type="RawFormulaVal", thread_count=_job_threads())

    def dump(self, trees: Any) -> bytes:
        with scratch() as folder:
            trees.save_model(str(folder / "trees.cbm"))
            return (folder / "trees.cbm").read_bytes()

    def load(self, estimator: Any, saved: bytes) -> Any:
        return estimator.load_model(blob=saved)


LIBRARIES: dict[str, Library] = {"xgboost": XGBoost(), "lightgbm": LightGBM(), "catboost": CatBoost()}


@dataclass
class Boosted:
    """A library's classifier, after any steps of a pipeline."""

    library: Library
    steps: Any
    estimator: Any
    trees: Any = None

    def fit(self, x: Any, y: NDArray, eval_set: list[tuple[Any, NDArray]] | None = None) -> None:
        x = _as_matrix(self.steps.fit_transform(x, y))
        options = {"eval_set": [(self._input(rows), labels) for rows, labels in eval_set]} if eval_set else {}
        self.trees = self.library.fit(self.estimator, x, y, **options)

    def decision_function(self, x: Any) -> NDArray:
        margins = self.library.margins(self.trees, self._input(x))
        return margins if margins.ndim == 1 else margins[:, 1] - margins[:, 0]  # a softmax has one a class

    def state(self) -> State:
        refuse_enclosed_boosters(self.steps)
        parts = {"steps": dump_estimator(self.steps), "trees": self.library.dump(self.trees)}
        return {name: np.frombuffer(saved, np.uint8) for name, saved in parts.items()}

    def restore(self, state: State) -> None:
        self.steps = load_estimator(state["steps"].tobytes())
        self.trees = self.library.load(self.estimator, state["trees"].tobytes())

    def _input(self, x: Any) -> Any:
        return _as_matrix(self.steps.transform(x))


def adapt_boosters(classifier: Any) -> Any:
    """An unfitted classifier, made ready for the boosters in it. One that holds none comes back as it is."""
    if not (boosters := _boosters_in(classifier)):
        return classifier
    from sklearn.pipeline import Pipeline, make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    for name, booster in boosters:
        LIBRARIES[name].set_defaults(booster)
    steps, last = [], classifier
    while type(last) is Pipeline:
        steps += [step for _, step in last.steps[:-1]]
        last = last[-1]
    if library := LIBRARIES.get(_package(type(last))):  # not a subclass, which may score in its own way
        return Boosted(library, make_pipeline(*steps, "passthrough"), last)
    if "catboost" in dict(boosters) and not hasattr(classifier, "state"):
        return make_pipeline(FunctionTransformer(_as_matrix), classifier)
    return classifier


def refuse_enclosed_boosters(estimator: Any) -> None:
    """skops would save a booster's inner state, which is not to be trusted from a file."""
    if boosters := _boosters_in(estimator):
        raise BadInput(
            f"{type(boosters[0][1]).__name__} cannot be saved here: a classifier of XGBoost, LightGBM or CatBoost "
            "must be the library's own class, and stand alone or last in a Pipeline. "
            "For any other, give the classifier state() and restore(state) methods."
        )


def _boosters_in(estimator: Any) -> list[tuple[str, Any]]:
    """At any depth, each with its library's name."""
    parts = [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else ())]
    return [(name, part) for part in parts for name in LIBRARIES.keys() & map(_package, type(part).__mro__)]


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _as_matrix(x: Any) -> Any:
    """CatBoost takes SciPy's sparse matrices, and not its sparse arrays."""
    return sparse.csr_matrix(x) if sparse.issparse(x) else x


def _set_default(estimator: Any, name: str, value: Any, *alternatives: str) -> None:
    given = estimator.get_params()
    if all(given.get(one) is None for one in (name, *alternatives)):
        estimator.set_params(**{name: value})


def _job_threads() -> int:
    """XGBoost and LightGBM follow a worker's variables by themselves. CatBoost would take every core."""
    threads = os.environ.get("OMP_NUM_THREADS", "")
    return int(threads) if threads.isdecimal() else cores()
