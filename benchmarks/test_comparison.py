"""The whole comparison on ra-synthetic, beside the same methods from stock libraries.

Both sides run through the command line on every core, start-up and report included, with the cache off. Methods that
are a stock library's already run on both sides. The networks, which have their own benchmarks, are left out.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from harness.engine.plugin_files import read_plugin_files
from harness.engine.registry import load_registry

STOCK = [file for file in sorted(Path(__file__).with_name("stock").glob("*.py")) if file.stem != "cnn"]
LEFT_OUT = ("tpm-cnn", "deep-koa", "gru", "retain", "transformer", "charlson", "elixhauser")


def compare(methods, plugins, folder):
    command = [
        sys.executable,
        "-m",
        "harness",
        "run",
        "--methods",
        ",".join(methods),
        "--dataset",
        "ra-synthetic",
    ]
    options = ["--no-cache", "--format", "json", "--out", folder, *(f"--plugin={file}" for file in plugins)]
    [dataset] = json.loads(subprocess.check_output([*command, *options]))["datasets"]
    return {row["name"].removeprefix("stock-"): row for row in dataset["methods"]}


def test_without_the_networks(race, record, tmp_path):
    for peer in ("fim", "prefixspan"):
        pytest.importorskip(peer)
    names = [name for name in load_registry().entries["method"] if name not in LEFT_OUT]
    known = load_registry(read_plugin_files(STOCK)).entries["method"]
    stock = [f"stock-{name}" if f"stock-{name}" in known else name for name in names]
    ours, peers = race(
        lambda: compare(names, [], tmp_path / "ours"),
        {"stock libraries": lambda: compare(stock, STOCK, tmp_path / "stock")},
        target=5,
        rounds=2,
    )
    for name, theirs in peers["stock libraries"].items():
        figures = [row["metrics"]["auroc"] for row in (ours[name], theirs)]
        assert figures[0]["mean"] == pytest.approx(figures[1]["mean"], abs=0.06), name
        if f"stock-{name}" in known:
            record(
                f"{name}, a fold",
                *(row["fit_seconds"] + row["predict_seconds"] for row in (ours[name], theirs)),
            )
