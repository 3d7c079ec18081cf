"""What the built-in methods and datasets say of themselves."""

import json

import pytest

from harness import BadInput, Method
from harness.engine.parameters import REQUIRED, check_grid, checked, parameters_of
from harness_plugins.datasets import harness_datasets
from harness_plugins.methods import harness_methods

FUNCTIONS = {
    record.name: record.build if isinstance(record, Method) else record.load
    for record in [*harness_methods(), *harness_datasets()]
}


def defaults(name):
    parameters = parameters_of(FUNCTIONS[name])
    return {key: "file" if one.default is REQUIRED else one.default for key, one in parameters.items()}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_defaults_are_taken_and_no_parameter_takes_a_negative_or_huge_number(name):
    given = defaults(name)
    required = {key: value for key, value in given.items() if value == "file"}
    checked(name, FUNCTIONS[name], given)
    for key in given:
        for value in (-1, 10**10, float("nan")):
            with pytest.raises(BadInput, match=rf'{name}\.{key}: "{value}"'):
                checked(name, FUNCTIONS[name], required | {key: value})


@pytest.mark.parametrize(
    "setting",
    [
        "tpm-cnn.weeks=5",
        "tpm-cnn.weeks=1000000",
        "tpm-cnn.units=0",
        "tpm-cnn.dropout=1",
        "deep-koa.prune=1",
        "gru.width=3",
        "transformer.heads=0",
        "cbs.max_items=0",
        "deep-koa.learning_rate=0",
        "cmar.min_support=0",
        "cmar.min_confidence=1.1",
        "cmar.coverage=0",
        "bayesfm.max_items=17",
        "nmf-svm.C=0",
        "nmf-svm.gamma=0",
        "nmf.rank=0",
        "svd.rank=0",
        "ntf-c.starts=0",
        "ntf-s.outcome_weight=0",
        "lightgbm.leaves=1",
        "lightgbm.column_share=0",
        "naive-bayes.alpha=0",
        "logistic-regression.penalty=0",
        "ra-synthetic.patients=500001",
    ],
)
def test_a_value_just_out_of_range_is_refused_by_name(setting):
    path, value = setting.split("=")
    name, key = path.split(".")
    with pytest.raises(BadInput, match=f'{path}: "{value}" will not do. It must be'):
        checked(name, FUNCTIONS[name], {key: value})


def test_every_grid_is_within_its_limits():
    for method in harness_methods():
        check_grid(method.name, method.build, method.grid)


def test_every_method_is_reusable_and_only_the_networks_ask_for_a_gpu():
    assert all(method.reusable for method in harness_methods())
    assert {method.name for method in harness_methods() if method.gpu} == {
        "tpm-cnn",
        "deep-koa",
        "gru",
        "retain",
        "transformer",
    }


def test_the_list_shows_limits_and_grids(cli):
    table = cli("list")[1]
    assert "- dropout=0.3: at least 0 and below 1; grid 0.3, 0.5\n" in table
    assert "- solver=hals: hals or mu\n" in table
    assert "- path (required)\n" in table
    listed = json.loads(cli("list", "--format", "json")[1])
    assert next(method for method in listed["methods"] if method["name"] == "logistic-regression") == {
        "name": "logistic-regression",
        "origin": "built-in",
        "description": "Ridge logistic regression on codes, values, age and sex; it chooses its own penalty.",
        "parameters": {"values": "log", "penalty": None},
        "required": [],
        "limits": {"values": {"choices": ["log", "binary"]}, "penalty": {"gt": 0, "le": 10**9}},
        "grid": {"values": ["log", "binary"]},
        "reusable": True,
        "gpu": False,
    }
