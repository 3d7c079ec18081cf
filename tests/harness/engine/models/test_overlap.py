from dataclasses import replace

import numpy as np
import pytest

from harness.engine.models.overlap import PatientSketch
from toys import load

EVERYBODY = load(0, 6000)
SKETCH = PatientSketch.of(EVERYBODY[:2000])


@pytest.mark.parametrize("start", [0, 1000, 1500, 2000, 4000])
def test_the_share_of_patients_in_common_is_estimated(start):
    share = max(2000 - start, 0) / 2000
    assert SKETCH.share_in(EVERYBODY[start : start + 2000]) == pytest.approx(share, abs=0.1 * bool(share))


def test_a_small_cohort_is_known_as_a_whole_in_any_order():
    assert PatientSketch.of(EVERYBODY[:20]).share_in(EVERYBODY[19::-1]) == 1


def test_patients_are_known_at_another_cut_off_and_strangers_with_their_ids_are_not():
    data, histories = EVERYBODY.labelled, EVERYBODY.labelled.histories
    born = replace(data, histories=replace(histories, age=np.rint(histories.age * 365.25) / 365.25))
    older = replace(data, histories=replace(histories, age=born.histories.age + 400 / 365.25))
    sketch = PatientSketch.of(replace(EVERYBODY, labelled=born))
    assert sketch.share_in(replace(EVERYBODY, labelled=older, cutoff=EVERYBODY.cutoff + 400)) > 0.9
    assert sketch.share_in(replace(load(1, 6000), patient=EVERYBODY.patient)) == 0


def test_one_patient_cannot_be_recognised():
    """Whoever knows everybody else and has the sketch guesses right at most e / (1 + e) of the time."""
    from harness.engine.models.overlap import _cells, _hashes

    place, sign = _cells(_hashes(EVERYBODY), len(SKETCH.counters))
    noise = SKETCH.counters - np.bincount(place[:2000], sign[:2000], len(SKETCH.counters))
    evidence = noise[place] * sign + (np.arange(6000) < 2000)
    right = ((evidence[:2000] > 0).mean() + (evidence[2000:] <= 0).mean()) / 2
    assert right < np.e / (1 + np.e) + 0.02
    assert not any(SKETCH.share_in(EVERYBODY[row : row + 1]) for row in range(50))


def test_a_small_part_of_the_training_patients_never_passes_for_strangers():
    for start in range(0, 2000, 40):
        part = EVERYBODY[start : start + 40]
        assert SKETCH.share_in(part) or not SKETCH.can_tell(part)
    assert SKETCH.can_tell(EVERYBODY[3000:3500])


def test_the_noise_cannot_be_made_again_from_the_digest_that_a_run_publishes():
    """Other ids leave that digest as it is."""
    from harness.engine.models.overlap import _cells, _hashes

    def noise(cohort):
        return PatientSketch.of(cohort).counters - np.bincount(*_cells(_hashes(cohort), 500), 500)

    assert not np.array_equal(
        noise(EVERYBODY[:500]), noise(replace(EVERYBODY[:500], patient=EVERYBODY.patient[500:1000]))
    )
