"""A plugin file of quick methods, good and bad, and a small dataset. Tests pass it as `--plugin`."""

import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from harness import CodeMatrix, Cohort, Dataset, FitReport, Histories, Labelled, Method, hookimpl

STRENGTH = 1  # tests edit these two lines
SECONDS = 0


class Means:
    """Scores by the difference between the mean case and the mean control."""

    def __init__(self, seed, fault=None, sign=1):
        self.seed, self.fault, self.sign = seed, fault, sign

    def fit(self, train, tuning):
        self.matrix = CodeMatrix()
        self.matrix.fit(train.histories)
        x, cases = self.matrix.transform(train.histories), train.cases.astype(float)
        centred = cases - cases.mean(axis=0)
        self.weights = self.sign * (x.T @ centred) / len(train)
        random = np.random.default_rng(None if self.fault == "unseeded" else self.seed)
        self.weights = STRENGTH * self.weights + 0.003 * random.normal(size=self.weights.shape)
        if pids := os.environ.get("TOY_PIDS"):
            Path(pids, str(os.getpid())).touch()
        time.sleep(SECONDS)
        if self.fault == "raises":
            raise KeyError("no such thing")
        if self.fault == "exits":
            sys.exit(0)
        if self.fault == "vanishes":
            os._exit(3)
        if self.fault == "segfaults":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.fault == "hangs":
            time.sleep(600)
        if self.fault == "naps":
            time.sleep(0.3)
        if self.fault == "prints":
            print("chatter")
            os.write(1, b"more chatter\n")
        if self.fault == "mutates":
            train.histories.age[:] = 0
        return FitReport(
            ["a note"], {"weights": {"code": self.matrix.vocabulary.codes, "w": self.weights[:, 0]}}
        )

    def predict(self, histories):
        if self.fault == "positional":
            histories = replace(
                histories, codes=[*self.matrix.vocabulary.codes, *"abc"][: len(histories.codes)]
            )
        scores = self.matrix.transform(histories) @ self.weights
        if self.fault == "normalises":
            return scores - scores.mean(axis=0)
        if self.fault == "needs-age":
            return scores + 1e-5 * histories.age[:, None]
        return {"nan": scores * np.nan, "flat": scores[:, 0], "constant": scores * 0}.get(self.fault, scores)


def means(seed: int, sign: int = 1):
    return Means(seed, sign=sign)


def load(seed: int, patients: int = 200, targets: int = 1, cases: float = 0.4):
    random = np.random.default_rng(seed)
    labels = random.random((patients, targets)) < cases
    row, code = np.nonzero(
        random.random((patients, 12)) < 0.3 + 0.4 * np.pad(labels, [(0, 0), (0, 12 - targets)])
    )
    age, sex = random.uniform(20, 90, patients), random.integers(2, size=patients)
    codes = [f"toy:{number:02}" for number in range(12)]
    histories = Histories.from_events(codes, row, code, random.integers(300, size=len(row)), 1, age, sex)
    names = [f"t{number}" for number in range(targets)]
    labelled = Labelled(histories, labels, np.ones_like(labels), names, [[]] * targets)
    ids = np.array([f"person-{seed}-{number:04}" for number in range(patients)])
    return Cohort(
        labelled, ids, np.datetime64("2010-01-01") + random.integers(2000, size=patients), simulated=True
    )


FAULTS = "raises exits vanishes segfaults hangs naps prints nan flat constant"
FAULTS += " unseeded normalises mutates positional needs-age"


@hookimpl
def harness_methods():
    faulty = [Method(fault, lambda seed, fault=fault: Means(seed, fault)) for fault in FAULTS.split()]
    return [
        Method("means", means, reusable=True),
        Method("reversed", lambda seed, sign=-1: means(seed, sign), {"sign": [1]}, reusable=True),
        *faulty,
    ]


@hookimpl
def harness_datasets():
    return [Dataset("toy", load)]
