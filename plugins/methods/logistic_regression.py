"""Ridge logistic regression on codes, age and sex: the default reference.

The penalty is chosen by three-fold cross-validation within the training part. Age and sex are not penalised.
"""

from typing import Literal

from harness import CodeMatrix, Demographics, Method, Model, Stacked, per_target

from .limits import Positive
from .linear import RidgeLogistic

PENALTIES = [10 ** (power / 2) for power in range(-2, 8)]  # 0.1 to 3,162


def build(seed: int, values: Literal["log", "binary"] = "log", penalty: Positive | None = None) -> Model:
    """Ridge logistic regression on codes, age and sex; it chooses its own penalty."""
    codes = CodeMatrix(values)

    def classifier() -> RidgeLogistic:
        names = [*codes.vocabulary.codes, "age (centuries)", "male"]
        return RidgeLogistic(PENALTIES if penalty is None else [penalty], free=2, names=names)

    return per_target(Stacked(codes, Demographics()), classifier)


METHOD = Method("logistic-regression", build, grid={"values": ["log", "binary"]}, reusable=True)
