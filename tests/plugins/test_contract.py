import pytest

import harness
from builders import public_data
from harness.engine.registry import load_registry

ENTRIES = load_registry().entries
BUILT_IN = [name for named in ENTRIES.values() for name, entry in named.items() if entry.origin == "built-in"]
PATHS = {"diabetes-130": "diabetes-130/diabetic_data.csv.gz", "meps": "meps", "nafld": "nafld/nafld.rda"}
NETWORKS = ("deep-koa", "tpm-cnn")
SEQUENCE_MODELS = ("gru", "retain", "transformer")
SMALL = {"weeks": 26, "filters": 8, "units": 16, "epochs": 3, "learning_rate": 0.01}


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_keeps_the_contract(name, capfd):
    settings = {}
    if name in PATHS:
        settings = {f"{name}.path": public_data(PATHS[name])}
    if name in NETWORKS:
        settings = {f"{name}.{key}": value for key, value in SMALL.items()}
    if name in SEQUENCE_MODELS:
        settings = {f"{name}.width": 8, f"{name}.epochs": 2, f"{name}.batch_size": 100}
    # The networks share most of their code, so all but one are spared their slow workers.
    result = harness.check(name, set=settings, debug=name in (NETWORKS[1], *SEQUENCE_MODELS))
    assert result, str(result)
    assert capfd.readouterr() == ("", "")
    if name in ENTRIES["method"]:
        assert result.findings[-1].status == "ok", "every built-in can be saved"
