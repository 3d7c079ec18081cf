"""What every method must do."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from ...core.errors import BadInput, MethodFailed
from ...core.histories import Labelled
from ...core.plugins import Method
from ...results.experiment import TRIALS
from ..executors.hosted import HostedModel
from ..fingerprints import data_digest
from ..invented import BACKGROUND, invented_patients, with_values
from ..jobs import JobRunner, Parameters
from ..tuning import candidates
from .rules import Broken, Skipped

SEED = 7
TRAIN, TUNING, TEST = 400, 80, 160
LEARNT = 0.7  # AUROC, where the planted codes give about 0.95
MISCALIBRATED = 0.7  # in log-odds: twice or half the odds


class MethodRules:
    """As in a run, each fit gets a fresh process unless the method is reusable."""

    def __init__(self, method: Method, parameters: dict[str, Any], start: Callable[[], HostedModel]) -> None:
        self._method, self._parameters, self._start = method, parameters, start
        self._train, self._tuning, self._test = _parts(targets=1)
        self._model, self._latest = start(), start()  # the first fit's, and the later ones'

    def scores(self) -> None:
        """returns one finite score for each patient and target"""
        self._scores = _fitted_scores(self._model, self._train, self._tuning, self._test)

    def seed(self) -> None:
        """gives the same scores for the same seed"""
        if not self._repeats_itself:
            raise Broken(
                "two fits with the same seed gave different scores; take all randomness from build's seed"
            )

    def reusable(self) -> None:
        """leaves nothing behind in its process, if it is declared reusable"""
        if not self._method.reusable:
            raise Skipped("it is not declared reusable, so each of its jobs gets a fresh process")
        if not self._repeats_itself:
            raise Skipped("it does not repeat itself")
        if not _same(self._after_another_fit, self._scores):
            raise Broken(
                "an earlier fit changed its scores, so one fold's labels would reach another; keep nothing that "
                "fit changes in a module, a class or a cache, or leave out reusable=True"
            )

    def batch(self) -> None:
        """scores a patient the same alone and in a batch"""
        for rows in (*([row] for row in range(6)), list(range(TEST))[::-3]):
            if not _same(self._model.predict(self._test.histories[rows]), self._scores[rows], self._scores):
                raise Broken(
                    "a patient's score depends on who else is in the batch; learn scaling and the like in fit"
                )

    def unseen_codes(self) -> None:
        """matches codes by name, and copes with codes that training never saw"""
        histories = self._test.histories
        self._model.predict(histories.renamed(lambda code: code if "46" in code else f"other:{code}"))
        shifted = replace(histories, codes=["atc:A01AA", *histories.codes], code=histories.code + 1)
        if not _same(self._model.predict(shifted), self._scores):
            raise Broken(
                "scores changed when the same codes had other positions in `codes`; see harness.Vocabulary"
            )

    def empty_histories(self) -> None:
        """scores patients who have no events"""
        histories = self._test.histories
        self._model.predict(histories.where(histories.row % 2 == 1))
        self._model.predict(histories.where(histories.row < 0))

    def unknown_age(self) -> None:
        """copes with unknown age and sex, in training too"""
        self._model.predict(_vague(self._test).histories)
        _fitted_scores(self._another(), *map(_vague, (self._train, self._tuning, self._test)))

    def values(self) -> None:
        """copes with values, absurd and missing ones too, and with attributes and discharges"""
        train, tuning, test = (with_values(part, SEED) for part in (self._train, self._tuning, self._test))
        model = self._another()
        scores = _fitted_scores(model, train, tuning, test)
        plain = _same(self._model.predict(self._test.histories[:1]), self._scores[:1], self._scores)
        if plain and not _same(model.predict(test.histories[:1]), scores[:1], scores):
            raise Broken("a patient's score depends on the values of others in the batch; see harness.Values")
        model.predict(replace(test.histories, value=test.histories.value * 1e9))
        model.predict(self._test.histories)
        self._model.predict(test.histories)
        if model.can_be_saved():
            state, restored = model.state(), self._another()
            restored.restore(state, targets=1)
            if not _same(restored.predict(test.histories), scores):
                raise Broken("a restored model gave other scores; state() must hold the scale of the values")

    def log_odds(self) -> None:
        """returns log-odds, if it declares that"""
        if self._method.scores != "log-odds":
            raise Skipped(f'it declares scores="{self._method.scores}"')
        rare = self._train[~self._train.labels[:, 0] | (np.arange(TRAIN) % 4 == 0)]
        tuning = self._tuning[~self._tuning.labels[:, 0] | (np.arange(TUNING) % 4 == 0)]
        expected = expit(_fitted_scores(self._another(), rare, tuning, rare)).mean()
        if abs(logit(expected) - logit(observed := rare.labels.mean())) > MISCALIBRATED:
            raise Broken(
                f"read as log-odds, its scores give a mean risk of {expected:.0%} for training rows of which "
                f'{observed:.0%} are cases; do not balance the classes, or leave out scores="log-odds"'
            )

    def several_targets(self) -> None:
        """handles several targets, one of them without a case"""
        _fitted_scores(self._another(), *_parts(targets=3))

    def signal(self) -> None:
        """learns a planted signal, in the right direction"""
        if self._method.floor:
            raise Skipped("a floor learns nothing from codes")
        labels, scores = self._test.labels[:, 0], self._scores[:, 0]
        auroc = (1 + np.sign(scores[labels, None] - scores[~labels]).mean()) / 2
        if auroc < 1 - LEARNT:
            raise Broken(
                f"the scores are reversed (AUROC {auroc:.2f}): a higher score must mean a higher risk"
            )
        if auroc < LEARNT:
            raise Broken(
                f"it did not learn codes that nearly only cases have (AUROC {auroc:.2f}); "
                "if it is not meant to learn from codes, declare it with Method(..., floor=True)"
            )

    def input(self) -> None:
        """leaves its input unchanged"""
        if self._another().call(_changes_input, self._parameters, self._train, self._tuning):
            raise Broken("fit or predict changed the data that it was given; copy it first")

    def grid(self) -> None:
        """builds with the values in its grid"""
        if not self._method.grid:
            raise Skipped("it has no grid, so --tune leaves it as it is")
        try:
            points, model = candidates(self._method, self._parameters, TRIALS, SEED), self._another()
        except BadInput as error:
            raise Broken(error) from None
        for parameters in points:
            replace(model, parameters=parameters).build()

    def saving(self) -> None:
        """gives the same scores once saved and restored"""
        if not self._model.can_be_saved():
            raise Skipped("it has no state() and restore(), so harness fit cannot save it")
        restored = self._another()
        restored.restore(self._model.state(), targets=1)
        if not _same(restored.predict(self._test.histories), self._scores):
            raise Broken("a restored model gave other scores; state() must hold all that fit learnt")

    @cached_property
    def _repeats_itself(self) -> bool:
        with suppress(
            BadInput, MethodFailed
        ):  # that fit is needed anyway, and a process can be slow to start
            if self._method.reusable and _same(self._after_another_fit, self._scores):
                return True
        return _same(_fitted_scores(self._fresh(), self._train, self._tuning, self._test), self._scores)

    @cached_property
    def _after_another_fit(self) -> NDArray[np.float64]:
        """In a process that first saw the opposite labels: of patients with a code of their own, and the test's."""
        others = invented_patients(TRAIN + TUNING, targets=1, seed=0)
        histories = others.histories.renamed(lambda code: "icd9:999.9" if code == BACKGROUND[0] else code)
        others, model = replace(others, histories=histories, labels=~others.labels), self._another()
        model.fit(others[:TRAIN], others[TRAIN:])
        model.fit(*(replace(part, labels=~part.labels) for part in (self._test, self._tuning)))
        return _fitted_scores(model, self._train, self._tuning, self._test)

    def _another(self) -> HostedModel:
        return self._latest if self._method.reusable else self._fresh()

    def _fresh(self) -> HostedModel:
        self._latest.close()
        self._latest = self._start()
        return self._latest


def _fitted_scores(
    model: HostedModel, train: Labelled, tuning: Labelled, test: Labelled
) -> NDArray[np.float64]:
    model.fit(train, tuning)
    return model.predict(test.histories)


def _changes_input(runner: JobRunner, parameters: Parameters, *parts: Labelled) -> bool:
    """Runs in the worker. Compiled code can write to arrays that are marked read-only."""
    before = list(map(data_digest, parts))
    runner.fit(parameters, SEED, *parts)
    return before != list(map(data_digest, parts))


def _parts(targets: int) -> tuple[Labelled, Labelled, Labelled]:
    data = invented_patients(TRAIN + TUNING + TEST, targets, seed=targets)
    return data[:TRAIN], data[TRAIN:-TEST], data[-TEST:]


def _vague(data: Labelled) -> Labelled:
    histories, unknown = data.histories, np.arange(len(data)) % 3 == 0
    age, sex = np.where(unknown, np.nan, histories.age), np.where(np.roll(unknown, 1), -1, histories.sex)
    return replace(data, histories=replace(histories, age=age, sex=sex))


def _same(scores: NDArray, expected: NDArray, among: NDArray | None = None) -> bool:
    """Up to the rounding of float32 arithmetic, measured against how far patients' scores lie apart."""
    among = expected if among is None else among
    return bool(np.abs(scores - expected).max() <= 1e-3 * among.std() + 1e-6 * np.abs(among).max())
