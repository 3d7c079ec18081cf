"""A scikit-learn classifier as a method."""

from sklearn.ensemble import RandomForestClassifier

from harness import Method, Model, hookimpl, sklearn_model


def build(seed: int, trees: int = 300) -> Model:
    """A random forest on codes, age and sex."""
    return sklearn_model(RandomForestClassifier(trees, random_state=seed))


@hookimpl
def harness_methods() -> list[Method]:
    return [Method("forest", build, grid={"trees": [100, 300]})]
