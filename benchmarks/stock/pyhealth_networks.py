"""Trains one of PyHealth's networks with its defaults. Run by PyHealth's own Python, which has no harness.

    python pyhealth_networks.py RNN|RETAIN|Transformer EPOCHS PARTS.json RESULT.json

PARTS holds the train, tuning and test patients, each as {"visits": [[code, ...], ...], "label": 0 or 1}. RESULT gets
each epoch's CPU seconds, and the test logits of the epoch with the best AUROC on the tuning part.
"""

import json
import sys
import time
from pathlib import Path

import torch
from pyhealth import models
from pyhealth.datasets import create_sample_dataset, get_dataloader
from sklearn.metrics import roc_auc_score

BATCH_SIZE, PATIENCE = 64, 5


def datasets(parts):
    """All with the training part's vocabulary."""
    fitted = {}
    for patients in parts:
        samples = [{"patient_id": str(place), **patient} for place, patient in enumerate(patients)]
        dataset = create_sample_dataset(samples, {"visits": "nested_sequence"}, {"label": "binary"}, **fitted)
        fitted = {
            "input_processors": dataset.input_processors,
            "output_processors": dataset.output_processors,
        }
        yield dataset


@torch.no_grad()
def logits(model, dataset):
    model.eval()
    return torch.cat([model(**batch)["logit"] for batch in get_dataloader(dataset, BATCH_SIZE)])[
        :, 0
    ].tolist()


def main(name, epochs, source, destination):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    parts = json.loads(Path(source).read_text())
    train, tuning, test = datasets(parts)
    model = getattr(models, name)(train)
    optimiser = torch.optim.Adam(model.parameters())
    seconds, aurocs, scores = [], [], []
    for epoch in range(int(epochs)):
        model.train()
        start = time.process_time()
        for batch in get_dataloader(train, BATCH_SIZE, shuffle=True):
            optimiser.zero_grad()
            model(**batch)["loss"].backward()
            optimiser.step()
        seconds.append(time.process_time() - start)
        aurocs.append(roc_auc_score([patient["label"] for patient in parts[1]], logits(model, tuning)))
        best = aurocs.index(max(aurocs))
        if best == epoch:
            scores = logits(model, test)
        elif epoch - best >= PATIENCE:
            break
    Path(destination).write_text(json.dumps({"seconds": seconds, "scores": scores}))


if __name__ == "__main__":
    main(*sys.argv[1:])
