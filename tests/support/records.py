"""Hand-built results, for the tests of what presents them."""

from harness.core.cohort import Window
from harness.results.experiment import Experiment
from harness.results.figures import DatasetFigures, Figures, MethodFigures
from harness.results.summary import DatasetResult, Difference, MethodResult, MetricResult, Summary

HIDDEN = MetricResult(hidden=True)


def method(name, auroc, verdict=None, seconds=1.0, **metrics):
    """An `auroc` of None is hidden."""
    figure = HIDDEN if auroc is None else MetricResult(mean=auroc, ci=(auroc - 0.02, auroc + 0.03))
    test = verdict and Difference(
        difference=0.1, ci=(0.05, 0.15), p=0, p_unadjusted=0, test="t", verdict=verdict
    )
    times = {"fit_seconds": seconds, "predict_seconds": 0}
    return MethodResult(
        name=name, status="ok", metrics={"auroc": figure, **metrics}, versus_reference=test, **times
    )


def dataset(*methods, **changes):
    return DatasetResult(
        **{
            "name": "d",
            "patients": 400,
            "rows": 400,
            "cases": 100,
            "targets": 1,
            "splits": 5,
            "window": Window(),
            "digest": "0",
        },
        **{"reference": "ref", "ranking_metric": "auroc", "simulated": False, "at_sampled_ratio": False},
        **dict.fromkeys(["external", "ceiling", "prevalence"]),
        **{"methods": methods, "target_names": [None], "notes": [], "attrition": [], "table_one": []},
    ).but(**changes)


def summary(*datasets, **changes):
    given = {
        "methods": ["ref"],
        "dataset": ["d"],
        "test_dataset": None,
        "set": {},
        "plugin": [],
        "tune": False,
    }
    settings = Experiment(**given, reference="ref", seed=0, protocol="kfold", folds=5, repeats=1)
    return Summary(folder="run", seed=0, datasets=datasets, ranks=None, settings=settings, versions={}).but(
        **changes
    )


def figures(run, per=1, **curves):
    """The same curves, by method, for each dataset."""
    methods = {name: MethodFigures(curves=kinds, subgroups={}) for name, kinds in curves.items()}
    return Figures(
        datasets=[DatasetFigures(name=one.name, digest="0", methods=methods, per=per) for one in run.datasets]
    )
