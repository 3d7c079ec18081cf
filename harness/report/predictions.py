"""Every prediction of a run, as one Parquet file written a fold at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..analysis.evaluation import Evaluation

TEXT = pa.dictionary(pa.int32(), pa.string())
SCHEMA = pa.schema(
    {
        "dataset": TEXT,
        "method": TEXT,
        "repeat": pa.int32(),
        "fold": pa.int32(),
        "patient": TEXT,
        "target": TEXT,
        "label": pa.bool_(),
        "at_risk": pa.bool_(),
        "score": pa.float64(),
        "probability": pa.float64(),
        "decision": pa.bool_(),
    }
)


def write_predictions(path: Path, evaluations: Sequence[Evaluation]) -> None:
    repeated = [field.name for field in SCHEMA if field.type != pa.float64()]
    # Without the stored schema, readers get plain text where this writer saves time with dictionaries.
    with pq.ParquetWriter(
        path, SCHEMA, store_schema=False, use_dictionary=repeated, write_statistics=False
    ) as writer:
        for evaluation in evaluations:
            names = evaluation.cohort.labelled.targets
            for place, fold in enumerate(evaluation.folds):
                patient, target = np.indices((len(fold.rows), len(names)), np.int32).reshape(2, -1)
                same = np.zeros_like(patient)
                ids = np.asarray(evaluation.tested.patient)[fold.rows].astype(str)
                dataset = _text(same, [evaluation.name])
                keys = [same + fold.repeat, same + fold.fold, _text(patient, ids), _text(target, names)]
                for method in evaluation.finished:
                    one = method.folds[place]
                    cells = (one.labels, one.at_risk, one.scores, one.probabilities, one.decisions)
                    columns = [dataset, _text(same, [method.name]), *keys, *(cell.ravel() for cell in cells)]
                    writer.write_table(pa.table(columns, schema=SCHEMA))


def _text(index: np.ndarray, values: Sequence[str] | np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(index, pa.array(values, pa.string()))
