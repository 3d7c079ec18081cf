"""Multinomial naive Bayes on the counts of codes: a baseline of the tensor factorisation paper."""

from harness import CodeMatrix, Method, Model, sklearn_model

from .limits import Positive


def build(seed: int, alpha: Positive = 1.0) -> Model:
    """Multinomial naive Bayes on the counts of codes."""
    from sklearn.naive_bayes import MultinomialNB

    return sklearn_model(MultinomialNB(alpha=alpha), CodeMatrix("count"))


METHOD = Method("naive-bayes", build, grid={"alpha": [0.1, 0.3, 1.0, 3.0, 10.0, 30.0]}, reusable=True)
