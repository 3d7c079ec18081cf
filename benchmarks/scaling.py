"""Prints each method's seconds and peak memory for one fold, at several numbers of patients.

python benchmarks/scaling.py ra-synthetic 1000,10000,100000 [METHODS]
"""

import sys
import tempfile

from tabulate import tabulate

import harness

dataset, sizes, methods = [*sys.argv[1:], "all"][:3]
table = {}
for size in sizes.split(","):
    with tempfile.TemporaryDirectory() as folder:
        options = {"protocol": "holdout", "cache": False, "report": False, "out": folder}
        run = harness.run(methods, dataset, set={f"{dataset}.patients": size}, **options)
    for row in run.summary["datasets"][0]["methods"]:
        cell = row["error"] or "{fit_seconds:.2f} + {predict_seconds:.2f} s, {peak_memory_mb:,} MB".format(
            **row
        )
        table.setdefault(row["name"], []).append(cell)
rows = [[name, *cells] for name, cells in sorted(table.items())]
print(tabulate(rows, ["fit + predict", *(f"{int(size):,}" for size in sizes.split(","))], "github"))
