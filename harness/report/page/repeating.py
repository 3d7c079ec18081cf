"""What the page gives for repeating a run: the command, the settings and each study's definition."""

import json
import shlex

import tomli_w

from ...analysis.redaction import without_paths
from ...results.experiment import FROM_PYTHON, default_name, is_study_file, swept
from ...results.summary import Summary
from ..markup import Table

REPEATED = ("set", "sweep", "scores", "plugin")
OF_VALIDATE = ("model", "dataset", "set", "seed", "subgroups", "plugin")


def studies(summary: Summary) -> dict[str, str]:
    """As TOML, by the name that the command gives each file. Of a sweep, one point's: the command sets the rest."""
    found: dict[str, str] = {}
    results, asked = {one.name: one for one in summary.datasets}, summary.settings
    for name, spec in _datasets(summary).items():
        dataset = results.get(next(iter(swept(name, asked.sweep))))
        for file, cohort in ((spec, dataset), (_test_dataset(summary), dataset and dataset.external)):
            if file and cohort and cohort.study and is_study_file(file):
                found.setdefault(file, tomli_w.dumps(cohort.study).strip())
    return found


def settings(summary: Summary) -> Table:
    rows = [[name.replace("_", " "), ", ".join(values)] for name, values in _options(summary).items()]
    rows += [[f"digest of {dataset.name}", dataset.digest] for dataset in summary.datasets]
    return Table("Settings", ["setting", "value"], rows, (0, 1))


def command(summary: Summary) -> str:
    options = _options(summary)
    lines = [
        shlex.join(["harness", "validate", *options.pop("model")]) if "model" in options else "harness run"
    ]
    for name, values in options.items():
        option = f"--{name.replace('_', '-')}"
        given = values if name in REPEATED else [",".join(values)]
        lines += [option] if name in ("tune", "debug") else [shlex.join([option, value]) for value in given]
    return " \\\n  ".join(lines)


def _options(summary: Summary) -> dict[str, list[str]]:
    """Each option that applies, with its values as text. A summary of version 1 may hold absolute paths."""
    asked = summary.settings
    given = asked.model_dump(exclude={"uses", "dataset_names", "defaults", "paths", "plugins"}) | {
        "methods": [f"{name}={asked.uses[name]}" if name in asked.uses else name for name in asked.methods]
        or [""],
        "dataset": [
            spec if name == default_name(spec) else f"{name}={spec}"
            for name, spec in _datasets(summary).items()
        ],
        "test_dataset": _test_dataset(summary),
        "scores": [f"{name}={file}" for name, file in asked.scores.items()],
        "set": [f"{key}={_text(value)}" for key, value in asked.set.items()],
        "sweep": [f"{key}={','.join(map(_text, values))}" for key, values in asked.sweep.items()],
        "tune": "yes" if asked.tune else None,
        "trials": asked.trials if asked.tune else None,
        "debug": None if summary.isolated else "yes",
    }
    if asked.protocol != "kfold":
        given |= {"folds": None, "repeats": None}
    if asked.model:
        given = {name: given[name] for name in OF_VALIDATE}
    return {
        name: [without_paths(str(one)) for one in (value if isinstance(value, list) else [value])]
        for name, value in given.items()
        if value not in (None, [])
    }


def _datasets(summary: Summary) -> dict[str, str]:
    """A study that came from Python is given a file's name."""
    defined, asked = {one.name for one in summary.datasets if one.study}, summary.settings
    return {
        name: f"{name}.toml"
        if spec in FROM_PYTHON.values() and defined & set(swept(name, asked.sweep))
        else spec
        for name, spec in asked.datasets.items()
    }


def _test_dataset(summary: Summary) -> str | None:
    spec, external = summary.settings.test_dataset, summary.datasets[0].external
    return "external.toml" if spec in FROM_PYTHON.values() and external and external.study else spec


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
