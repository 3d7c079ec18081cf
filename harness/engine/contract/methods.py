"""What every method must do."""

import tempfile
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...analysis.statistics import placements
from ...core.histories import Histories, Labelled
from ...core.model import Model
from ...core.plugins import Method
from ...core.validation import valid_scores
from ...store.archive import read_archive, write_archive
from ..fingerprints import data_digest
from ..jobs import plain_tables
from ..training import build, candidates
from .planted import planted
from .rules import Broken, Skipped

SEED = 7
TRAIN, TUNING, TEST = 400, 80, 160
LEARNT = 0.7  # AUROC, where the planted codes give about 0.95


class MethodRules:
    def __init__(self, method: Method, parameters: dict[str, Any]) -> None:
        self._method, self._parameters = method, parameters
        self._train, self._tuning, self._test = _parts(targets=1)
        self._digests = [data_digest(part) for part in (self._train, self._tuning, self._test)]

    def scores(self) -> None:
        """returns one finite score for each patient and target"""
        self._predict(self._model, self._test.histories)

    def seed(self) -> None:
        """gives the same scores for the same seed"""
        if not _same(self._predict(self._fit(self._train, self._tuning), self._test.histories), self._scores):
            raise Broken(
                "two fits with the same seed gave different scores; take all randomness from build's seed"
            )

    def batch(self) -> None:
        """scores a patient the same alone and in a batch"""
        for rows in (*([row] for row in range(6)), list(range(TEST))[::-3]):
            if not _same(
                self._predict(self._model, self._test.histories[rows]), self._scores[rows], self._scores
            ):
                raise Broken(
                    "a patient's score depends on who else is in the batch; learn scaling and the like in fit"
                )

    def unseen_codes(self) -> None:
        """matches codes by name, and copes with codes that training never saw"""
        histories = self._test.histories
        self._predict(self._model, histories.renamed(lambda code: code if "46" in code else f"other:{code}"))
        shifted = replace(histories, codes=["atc:A01AA", *histories.codes], code=histories.code + 1)
        if not _same(self._predict(self._model, shifted), self._scores):
            raise Broken(
                "scores changed when the same codes had other positions in `codes`; see harness.Vocabulary"
            )

    def empty_histories(self) -> None:
        """scores patients who have no events"""
        histories = self._test.histories
        self._predict(self._model, histories.where(histories.row % 2 == 1))
        self._predict(self._model, histories.where(histories.row < 0))

    def unknown_age(self) -> None:
        """copes with unknown age and sex, in training too"""
        self._predict(self._model, _vague(self._test).histories)
        self._predict(self._fit(_vague(self._train), _vague(self._tuning)), _vague(self._test).histories)

    def several_targets(self) -> None:
        """handles several targets, one of them without a case"""
        train, tuning, test = _parts(targets=3)
        self._predict(self._fit(train, tuning), test.histories, targets=3)

    def signal(self) -> None:
        """learns a planted signal, in the right direction"""
        if self._method.floor:
            raise Skipped("a floor reads no codes")
        auroc = placements(self._test.labels[:, 0], self._scores[:, 0])[0].mean()
        if auroc < 1 - LEARNT:
            raise Broken(
                f"the scores are reversed (AUROC {auroc:.2f}): a higher score must mean a higher risk"
            )
        if auroc < LEARNT:
            raise Broken(
                f"it did not learn codes that nearly only cases have (AUROC {auroc:.2f}); "
                "if it is not meant to read codes, declare it with Method(..., floor=True)"
            )

    def input(self) -> None:
        """leaves its input unchanged"""
        if self._digests != [data_digest(part) for part in (self._train, self._tuning, self._test)]:
            raise Broken("fit or predict changed the data that it was given; copy it first")

    def grid(self) -> None:
        """builds with the values in its grid"""
        if not self._method.grid:
            raise Skipped("it has no grid, so --tune leaves it as it is")
        for parameters in candidates(self._method, self._parameters, tune=True, seed=SEED):
            build(self._method, SEED, parameters)

    def saving(self) -> None:
        """gives the same scores once saved and restored"""
        model: Any = self._model
        if not (hasattr(model, "state") and hasattr(model, "restore")):
            raise Skipped("it has no state() and restore(), so harness fit cannot save it")
        restored: Any = build(self._method, SEED, self._parameters)
        with tempfile.TemporaryDirectory() as folder:
            write_archive(Path(folder, "model"), {"state": model.state()}, compress=False)
            restored.restore(read_archive(Path(folder, "model"))["state"])
        if not _same(self._predict(restored, self._test.histories), self._scores):
            raise Broken("a restored model gave other scores; state() must hold all that fit learnt")

    @cached_property
    def _model(self) -> Model:
        return self._fit(self._train, self._tuning)

    @cached_property
    def _scores(self) -> NDArray[np.float64]:
        return self._predict(self._model, self._test.histories)

    def _fit(self, train: Labelled, tuning: Labelled) -> Model:
        model = build(self._method, SEED, self._parameters)
        if hasattr(report := model.fit(train, tuning), "tables"):
            plain_tables(report)  # type: ignore[arg-type]
        return model

    def _predict(self, model: Model, histories: Histories, targets: int = 1) -> NDArray[np.float64]:
        return valid_scores(model.predict(histories), len(histories), targets)


def _parts(targets: int) -> tuple[Labelled, Labelled, Labelled]:
    data = planted(TRAIN + TUNING + TEST, targets, seed=targets)
    return data[:TRAIN], data[TRAIN:-TEST], data[-TEST:]


def _vague(data: Labelled) -> Labelled:
    histories, unknown = data.histories, np.arange(len(data)) % 3 == 0
    age, sex = np.where(unknown, np.nan, histories.age), np.where(np.roll(unknown, 1), -1, histories.sex)
    return replace(data, histories=replace(histories, age=age, sex=sex))


def _same(scores: NDArray, expected: NDArray, among: NDArray | None = None) -> bool:
    """Up to the rounding of float32 arithmetic, measured against how far patients' scores lie apart."""
    among = expected if among is None else among
    return bool(np.abs(scores - expected).max() <= 1e-3 * among.std() + 1e-6 * np.abs(among).max())
