"""A scikit-learn estimator as bytes, in skops's format: a zip of arrays, and a schema that names them."""

import io
import json
import zipfile
from collections import Counter
from typing import Any

from ..core.errors import BadInput
from ..store.archive import MOST_BYTES

# Beyond what skops trusts by itself. The list is fixed, so that a file cannot choose the code that runs.
TRUSTED_TYPES = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "numpy.dtype",
]
MOST_GROWTH = 100  # skops compresses sparse matrices alone, and those by about ten times


def dump_estimator(estimator: Any) -> bytes:
    """Refuses what `load_estimator` would."""
    import skops.io

    saved = skops.io.dumps(estimator)
    _refuse_unsafe(saved)
    return saved


def load_estimator(saved: bytes) -> Any:
    import skops.io

    _refuse_unsafe(saved)
    return skops.io.loads(saved, trusted=TRUSTED_TYPES)


def _refuse_unsafe(saved: bytes) -> None:
    import skops.io

    with zipfile.ZipFile(io.BytesIO(saved)) as archive:  # first, as skops unpacks all of it to list the types
        _refuse_large(archive, min(MOST_GROWTH * len(saved), MOST_BYTES))
        _refuse_repeats(archive)
    if unknown := sorted(set(skops.io.get_untrusted_types(data=saved)) - set(TRUSTED_TYPES)):
        raise BadInput(
            f"The model holds {', '.join(unknown)}, which is not safe to load from a file. "
            "Give the classifier state() and restore(state) methods."
        )


def _refuse_large(archive: zipfile.ZipFile, room: int) -> None:
    room = _room_left(archive, room)
    for member in archive.infolist():
        with archive.open(member) as file:
            content = file.read(member.file_size)
        if content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content)):  # a sparse matrix
            with zipfile.ZipFile(io.BytesIO(content)) as matrix:
                room = _room_left(matrix, room)


def _room_left(archive: zipfile.ZipFile, room: int) -> int:
    members = archive.infolist()
    room -= sum(member.file_size for member in members)
    # With any other compression, zipfile unpacks without bound before it looks at the stated size.
    bounded = all(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members)
    if room < 0 or not bounded:
        raise BadInput(
            f"The model's estimator could unpack to over {MOST_GROWTH} times its size, "
            f"or over {MOST_BYTES / 1e9:g} GB, which is not safe to load from a file."
        )
    return room


def _refuse_repeats(archive: zipfile.ZipFile) -> None:
    """skops reads a member once for each id that names it, and once for each mention that has no id."""
    reads: set[tuple[str, str]] = set()

    def note(node: dict[str, Any]) -> dict[str, Any]:
        if isinstance(name := node.get("file"), str):
            identity = node.get("__id__")
            reads.add(
                (name, str(identity) if identity and type(identity) is int else f"mention {len(reads)}")
            )
        return node

    json.loads(archive.read("schema.json"), object_hook=note)
    for names in (archive.namelist(), [name for name, _ in reads]):
        if max(Counter(names).values(), default=0) > 1:
            raise BadInput(
                "The model's estimator names one array more than once, so harness did not save it."
            )
