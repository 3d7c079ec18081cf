"""Small runs for the tests of the report, and its text."""

from dataclasses import replace
from html.parser import HTMLParser

import numpy as np

import harness
from builders import labelled
from harness import Cohort, Method

AWKWARD = ["<script>", "=1+1", "50%_a&b"]


def cohort(patients=400, targets=1, share=0.4, first=0, **fields):
    """Real patients, as far as the harness knows: cases have more events, and seven are over 80."""
    random = np.random.default_rng(first)
    labels = random.random((patients, targets)) < share
    events = [[("x:<script>", day) for day in range(random.poisson(3 + 3 * case))] for case in labels[:, 0]]
    age = np.where(np.arange(patients) < 7, 90, random.uniform(20, 64, patients))
    data = labelled(events, labels, age, random.integers(2, size=patients))
    data = replace(data, targets=[*AWKWARD, *data.targets][:targets])
    return Cohort(data, np.array([f"secret-{first + row:04}" for row in range(patients)]), **fields)


def counting(name, **record):
    class Counting:
        def __init__(self, seed, noise=1.0):
            self.noise = noise

        def fit(self, train, tuning):
            self.targets = len(train.targets)
            return harness.FitReport([f"a note on {name}"])

        def predict(self, histories):
            jitter = np.sin(np.outer(histories.age, np.arange(self.targets) + len(name)) * 1000)
            return np.diff(histories.indptr)[:, None] + self.noise * jitter

    return Method(name, Counting, **record)


BROKEN = Method("broken", lambda seed: 1 / 0)


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.parts = set(), []
        self.feed((folder / "report.html").read_text("utf-8"))
        self.text = " ".join(" ".join(self.parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        if self.lasttag != "style":
            self.parts.append(data)
