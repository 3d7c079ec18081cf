"""What was asked for: the arguments of a run that decide its numbers."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, Literal, Self

from pydantic import Field, JsonValue

from .record import Record

Protocol = Literal["kfold", "holdout", "temporal", "external", "leave-one-out", "given"]

TRIALS = 8
FROM_PYTHON = {
    "method": "a Method from Python",
    "dataset": "a Cohort from Python",
    "study": "a study from Python",
}


class Experiment(Record):
    """Parameters go by `NAME.KEY`."""

    methods: list[str]  # their names, before any sweep
    uses: dict[str, str] = {}  # the method behind each name that is the user's own
    dataset: list[str] = Field(min_length=1)  # registered names and study files
    dataset_names: list[str] = []  # of each, unless none has a name of the user's own
    test_dataset: str | None
    scores: dict[str, str] = {}  # the file of each method that was run elsewhere
    model: str | None = None  # the saved model that was validated, in which case nothing was trained
    set: dict[str, JsonValue]
    sweep: dict[str, list[JsonValue]] = {}
    defaults: dict[str, JsonValue] = {}  # of the parameters that were not set, swept or tuned
    paths: list[str] = []  # the parameters whose values name files
    plugin: list[str]
    plugins: dict[str, str] = {}  # the version of each package or file that gave a method, dataset or metric
    metric: str | None = None
    reference: str
    margin: float | None = None
    seed: int
    protocol: Protocol
    folds: int
    repeats: int
    by: str | None = None  # the stratum of leave-one-out
    subgroups: list[str] = []
    tune: bool
    trials: int = TRIALS

    @property
    def datasets(self) -> dict[str, str]:
        return dict(zip(self.dataset_names or map(default_name, self.dataset), self.dataset, strict=True))

    def relocated(self, move: Callable[[str], str]) -> Self:
        """With every file named anew."""

        def study(spec: str) -> str:
            return move(spec) if is_study_file(spec) else spec

        def value(key: str, given: Any) -> Any:
            if key not in self.paths or value_text(given) == "none":
                return given
            return [value(key, item) for item in given] if isinstance(given, list) else move(str(given))

        return self.but(
            dataset=list(map(study, self.dataset)),
            test_dataset=self.test_dataset and study(self.test_dataset),
            scores={name: move(file) for name, file in self.scores.items()},
            plugin=list(map(move, self.plugin)),
            set={key: value(key, given) for key, given in self.set.items()},
            sweep={key: value(key, given) for key, given in self.sweep.items()},
        )


def is_study_file(spec: str) -> bool:
    return spec.lower().endswith(".toml")


def default_name(spec: str) -> str:
    return PurePath(spec).stem if is_study_file(spec) else spec


def swept(name: str, sweep: Mapping[str, Sequence[Any]]) -> dict[str, dict[str, Any]]:
    """The variants that a sweep makes of a method or dataset, each with its values. Unswept, it is its own."""
    own = {
        key: values
        for path, values in sweep.items()
        for owner, _, key in [path.rpartition(".")]
        if owner == name
    }
    points = [dict(zip(own, values, strict=True)) for values in itertools.product(*own.values())]
    return {variant_name(name, point): point for point in points}


def variant_name(name: str, point: Mapping[str, Any]) -> str:
    return name + (
        f"[{','.join(f'{key}={value_text(value)}' for key, value in point.items())}]" if point else ""
    )


def value_text(value: Any) -> str:
    """As on the command line, but a file goes by its name alone."""
    return str(value).lower() if isinstance(value, bool | None) else PurePath(str(value)).name or str(value)
