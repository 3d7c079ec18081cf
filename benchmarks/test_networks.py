"""gru, retain and transformer beside PyHealth 2.1's networks of the same kinds, on simulated patients.

PyHealth needs an environment of its own. PYHEALTH_PYTHON names its Python, and these are skipped without it:

    python3.12 -m venv ~/pyhealth && ~/pyhealth/bin/pip install pyhealth==2.1.0
    PYHEALTH_PYTHON=~/pyhealth/bin/python pytest benchmarks/test_networks.py
"""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import harness
from harness_plugins.methods.sequence_models import GRU, RETAIN, TRANSFORMER

PYTHON = os.environ.get("PYHEALTH_PYTHON", "")
PEERS = {
    "gru": (GRU, "RNN", 8),
    "retain": (RETAIN, "RETAIN", 8),
    "transformer": (TRANSFORMER, "Transformer", 10),
}

pytestmark = pytest.mark.skipif(not PYTHON, reason="PYHEALTH_PYTHON is not set")


def split(dataset, patients, train, tuning):
    data = harness.load_dataset(dataset, patients=patients).labelled
    data = data[np.random.default_rng(0).permutation(len(data))]
    return data[:train], data[train : train + tuning], data[train + tuning :]


def pyhealth(name, epochs, parts, folder):
    sequences, source, result = harness.VisitSequences(), folder / "parts.json", folder / "result.json"
    sequences.fit(parts[0].histories)

    def samples(part):
        patients = zip(sequences.transform(part.histories).tolist(), part.labels[:, 0], strict=True)
        return [{"visits": visits or [[]], "label": int(label)} for visits, label in patients]

    source.write_text(json.dumps(list(map(samples, parts))))
    script = Path(__file__).parent / "stock/pyhealth_networks.py"
    subprocess.run([PYTHON, script, name, str(epochs), source, result], check=True, cwd=folder)
    return json.loads(result.read_text())


@pytest.mark.parametrize("dataset", ["ra-synthetic", "psa-synthetic"])
@pytest.mark.parametrize("name", PEERS)
def test_an_epoch(record, tmp_path, name, dataset):
    """CPU seconds for 2,040 patients at width 128, in batches of 64. Ours is what each further epoch adds to a fit."""
    method, peer, target = PEERS[name]
    train, tuning, test = split(dataset, 3000, 2040, 32)

    def seconds(epochs):
        start = time.process_time()
        method.build(0, width=128, batch_size=64, epochs=epochs, patience=epochs).fit(train, tuning)
        return time.process_time() - start

    seconds(1)  # compiles
    [theirs] = pyhealth(peer, 1, (train, tuning, test[:32]), tmp_path)["seconds"]
    record(f"PyHealth's {peer}", (seconds(4) - seconds(1)) / 3, theirs, target)


@pytest.mark.parametrize("name", PEERS)
def test_auroc(record, tmp_path, name):
    """Both with their defaults and early stopping. Ours also without its direct path. The unit is 1 - AUROC."""
    method, peer, _ = PEERS[name]
    train, tuning, test = parts = split("ra-synthetic", 1600, 680, 120)

    def shortfall(scores):
        return 1 - roc_auc_score(test.labels[:, 0], scores)

    theirs = shortfall(pyhealth(peer, 20, parts, tmp_path)["scores"])
    for direct in (True, False):
        model = method.build(0, direct=direct)
        model.fit(train, tuning)
        ours = shortfall(model.predict(test.histories)[:, 0])
        record(f"PyHealth's {peer}, against direct={direct}", ours, theirs, 1, "below 1")
        assert ours <= theirs
