"""A CART tree on codes, values, age and sex: a baseline of the tensor factorisation paper.

That paper gives no settings. A tree grown to pure leaves scores only 0 or 1, so ours keeps leaves of some size.
"""

from typing import Annotated

from pydantic import Field

from harness import Method, Model, sklearn_model


def build(
    seed: int,
    depth: Annotated[int, Field(ge=1, le=10_000)] = 10,
    min_leaf: Annotated[int, Field(ge=1, le=1_000_000)] = 20,
) -> Model:
    """A CART decision tree on codes, values, age and sex."""
    from sklearn.tree import DecisionTreeClassifier

    return sklearn_model(
        DecisionTreeClassifier(max_depth=depth, min_samples_leaf=min_leaf, random_state=seed)
    )


METHOD = Method("decision-tree", build, grid={"depth": [4, 10], "min_leaf": [5, 20, 50, 200]}, reusable=True)
