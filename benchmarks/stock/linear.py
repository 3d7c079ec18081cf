"""logistic-regression and the floors from scikit-learn, on the built-ins' features and penalties."""

from sklearn.linear_model import LogisticRegression, LogisticRegressionCV

from harness import CodeMatrix, Demographics, Measures, Method, Stacked, hookimpl, sklearn_model
from harness_plugins.methods.care import log_days_since_last, log_visits
from harness_plugins.methods.logistic_regression import PENALTIES


def logistic_regression(seed: int):
    """LogisticRegressionCV. It penalises age and sex too, which the built-in does not."""
    estimator = LogisticRegressionCV(
        Cs=sorted(1 / penalty for penalty in PENALTIES),
        cv=3,
        scoring="neg_log_loss",
        l1_ratios=(0,),
        max_iter=1000,
        use_legacy_attributes=False,
    )
    return sklearn_model(estimator, Stacked(CodeMatrix("log"), Demographics()))


def floor(name, make_features):
    def build(seed: int):
        return sklearn_model(LogisticRegression(C=100), make_features())

    return Method(f"stock-{name}", build, reusable=True)


@hookimpl
def harness_methods():
    return [
        Method("stock-logistic-regression", logistic_regression, reusable=True),
        floor("age-sex", Demographics),
        floor("visit-count", lambda: Measures(log_visits)),
        floor("recency", lambda: Measures(log_days_since_last)),
    ]
