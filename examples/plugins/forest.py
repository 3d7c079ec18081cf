"""A scikit-learn classifier as a method."""

from typing import Annotated

from pydantic import Field
from sklearn.ensemble import RandomForestClassifier

from harness import Method, Model, hookimpl, sklearn_model


def build(seed: int, trees: Annotated[int, Field(ge=1, le=10_000)] = 300) -> Model:
    """A random forest on codes, age and sex."""
    return sklearn_model(RandomForestClassifier(trees, random_state=seed))


@hookimpl
def harness_methods() -> list[Method]:
    return [Method("forest", build, grid={"trees": [100, 300]})]
