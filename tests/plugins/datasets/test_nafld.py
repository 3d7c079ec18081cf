import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest
import rdata

import harness
from builders import public_data
from harness import BadInput
from harness_plugins.datasets import nafld


def frame(columns):
    """rdata writes text only from a column of objects."""
    return pd.DataFrame(columns).astype({name: object for name in columns if name in ("test", "event")})


@pytest.fixture
def path():
    """1 gets heart failure, 2 is lost, 3 dies, 4 stays, and 5 is ill at entry."""
    people = {"id": [1, 2, 3, 4, 5], "age": [50, 60, 70, 40, 30], "male": [0, 1, 0, 1, 0]}
    people |= {
        "bmi": [30.5, 20, None, 25, 22],
        "futime": [3000, 100, 200, 1826, 3000],
        "status": [0, 0, 1, 0, 0],
    }
    tests = {"id": [1, 1], "days": [0, 1], "test": ["sbp", "sbp"], "value": [150.0, 190.0]}
    diagnoses = {"id": [1, 1, 5], "days": [-30, 50, 0], "event": ["htn", "heart failure", "heart failure"]}
    Path("served").mkdir()
    tables = {f"nafld{number}": frame(own) for number, own in enumerate((people, tests, diagnoses), 1)}
    rdata.write_rda("served/nafld.rda", tables)
    return Path("served/nafld.rda")


def test_history_ends_at_entry_and_the_lost_are_weighted_for(path):
    cohort = harness.load_dataset("nafld", path=path)
    first = cohort.labelled.histories[0]
    assert cohort.patient.tolist() == ["1", "3", "4"]
    assert cohort.labelled.labels.ravel().tolist() == [True, False, False]
    assert cohort.weight == pytest.approx([1, 1.5, 1.5])
    assert [first.codes[code] for code in first.code] == ["diagnosis:htn", "attr:bmi", "lab:sbp"]
    assert first.value[1:].tolist() == [30.5, 150]
    assert cohort.labelled.histories.age == pytest.approx([50, 70, 40], abs=0.01)


def test_the_file_is_fetched_once_and_only_with_the_right_hash(path, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=path.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(nafld, "URL", f"http://127.0.0.1:{server.server_port}/nafld.rda")
        with pytest.raises(BadInput, match=r"could not be fetched whole.*Download https://"):
            nafld.load(0)
        assert not list(tmp_path.glob("cache/**/*.rda"))
        monkeypatch.setattr(nafld, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
        assert len(nafld.load(0)) == 3
        server.shutdown()
    assert nafld.load(0, outcome="death").labelled.labels.ravel().tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("name", "message"), [("absent.rda", "no file"), ("other.rda", "is not the nafld.rda")]
)
def test_a_wrong_file_says_what_to_download(name, message):
    Path("other.rda").write_text("id,age\n")
    with pytest.raises(BadInput, match=f"{message}.*Download https://"):
        harness.load_dataset("nafld", path=name)


def test_the_public_file_gives_the_known_risk():
    cohort = harness.load_dataset("nafld", path=public_data("nafld") / "nafld.rda", outcome="diabetes")
    assert (len(cohort), cohort.labelled.cases.sum(), cohort.follow_up.lost) == (9383, 703, 5772)
    assert cohort.risk_among() == pytest.approx(0.0559, abs=0.00005)
