"""A cohort from PostgreSQL against psql's copy of the same columns to a file, with the server on this machine.

Scale 1 is 100,000 people.
"""

import tomllib

import duckdb
import pytest
from postgres import postgres
from studies import everything

import harness

PEOPLE = 100_000
TYPES = {"VARCHAR": "text", "DOUBLE": "float8", "FLOAT": "real", "TINYINT": "smallint"}


@pytest.fixture(scope="module")
def server():
    with postgres() as running:
        yield running


def test_cohort_from_postgresql(race, server, scale, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    harness.synth("ra-synthetic", out=".", patients=scale * PEOPLE, format="parquet")
    study = tomllib.loads((tmp_path / "study.toml").read_text())
    from_files, copies = harness.cohort(study), []
    study["source"]["database"] = server.address()
    for table in (study["source"]["patients"], *study["source"]["events"]):
        rows = duckdb.read_parquet(path := table.pop("path"))
        rows.write_csv("load.csv")
        name = table["table"] = f"{path.partition('.')[0]}_{scale}"
        types = dict(zip(rows.columns, map(str, rows.types), strict=True))
        server.load(
            name,
            ", ".join(f'"{column}" {TYPES.get(kind, kind)}' for column, kind in types.items()),
            "load.csv",
        )
        server.run(f"VACUUM ANALYZE {name}")
        used = ", ".join(f'"{column}"' for column in types if column in table.values())
        copies.append(rf"\copy {name} ({used}) TO '{name}.csv' CSV")

    cohort, _ = race(
        lambda: harness.cohort(study), {"COPY": lambda: list(map(server.run, copies))}, target=0.5
    )
    assert everything(cohort) == everything(from_files)
