"""Ridge logistic regression on codes, values, age and sex: the default reference.

The penalty is chosen by three-fold cross-validation within the training part. Age and sex are not penalised.
A few telling values among thousands of idle codes need a weaker penalty than those, and idle values a stronger
one, so the same cross-validation chooses the ratio between the two.
"""

from typing import Literal

import numpy as np

from harness import CodeMatrix, Demographics, Method, Model, Stacked, Values, per_target

from .limits import Positive
from .linear import RidgeLogistic

PENALTIES = [10 ** (power / 2) for power in range(-2, 8)]  # 0.1 to 3,162
RATIOS = [1, 1 / 30, 30, 1000]  # of the values' penalty to the codes'


def build(seed: int, values: Literal["log", "binary"] = "log", penalty: Positive | None = None) -> Model:
    """Ridge logistic regression on codes, values, age and sex; it chooses its own penalty."""
    features = Stacked(codes := CodeMatrix(values), Demographics(), Values())

    def classifier() -> RidgeLogistic:
        columns = features.columns()
        widths = len(codes.vocabulary), 2, len(columns) - len(codes.vocabulary) - 2
        ratios = RATIOS if penalty is None and widths[2] else [1]
        factors = [np.repeat([1.0, 0.0, ratio], widths) for ratio in ratios]
        return RidgeLogistic(PENALTIES if penalty is None else [penalty], factors, columns)

    return per_target(features, classifier)


METHOD = Method(
    "logistic-regression", build, grid={"values": ["log", "binary"]}, reusable=True, scores="log-odds"
)
