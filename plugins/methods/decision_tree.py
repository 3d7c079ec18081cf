"""A CART tree on codes, age and sex: a baseline of the tensor factorisation paper.

That paper gives no settings. A tree grown to pure leaves scores only 0 or 1, so ours keeps leaves of some size.
"""

from harness import BadInput, Method, Model, sklearn_model


def build(seed: int, depth: int = 10, min_leaf: int = 20) -> Model:
    """A CART decision tree on codes, age and sex."""
    from sklearn.tree import DecisionTreeClassifier

    if depth < 1 or min_leaf < 1:
        raise BadInput("depth and min_leaf must be 1 or more.")
    return sklearn_model(
        DecisionTreeClassifier(max_depth=depth, min_samples_leaf=min_leaf, random_state=seed)
    )


METHOD = Method("decision-tree", build, grid={"depth": [4, 10], "min_leaf": [5, 20, 50, 200]})
