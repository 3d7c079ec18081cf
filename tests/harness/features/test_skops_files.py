import io
import json
import zipfile

import numpy as np
import pytest
import skops.io
from scipy import sparse

from harness import BadInput
from harness.features.skops_files import dump_estimator, load_estimator


def members(value):
    with zipfile.ZipFile(io.BytesIO(dump_estimator(value))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(contents, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in contents:
            archive.writestr(name, content)
    return file.getvalue()


def test_an_array_that_is_held_twice_and_a_sparse_matrix_come_back():
    array = np.arange(5)
    first, second, matrix = load_estimator(dump_estimator([array, array, sparse.csr_array(np.eye(300))]))
    assert first is second and first.tolist() == [0, 1, 2, 3, 4]
    np.testing.assert_array_equal(matrix.toarray(), np.eye(300))


@pytest.mark.parametrize(("length", "compression"), [(10**6, zipfile.ZIP_DEFLATED), (1, zipfile.ZIP_BZIP2)])
def test_a_file_that_could_unpack_to_far_more_than_its_size_is_refused(length, compression):
    with pytest.raises(BadInput, match="over 100 times its size"):
        load_estimator(zipped(members(np.zeros(length)).items(), compression))


def test_a_sparse_matrix_that_unpacks_to_far_more_than_its_size_is_refused():
    with pytest.raises(BadInput, match="over 100 times its size"):
        load_estimator(skops.io.dumps(sparse.csr_array((10**6, 1))))


@pytest.mark.parametrize("ids", [[1, 2], [None, None], [0, 0]])
def test_a_schema_that_would_have_one_array_read_again_is_refused(ids):
    contents = members([np.arange(5)])
    schema = json.loads(contents["schema.json"])
    schema["content"] = [schema["content"][0] | {"__id__": one} for one in ids]
    with pytest.raises(BadInput, match="more than once"):
        load_estimator(zipped((contents | {"schema.json": json.dumps(schema)}).items()))


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_file_that_lists_a_member_twice_is_refused():
    with pytest.raises(BadInput, match="more than once"):
        load_estimator(zipped(2 * list(members(np.arange(5)).items())))
