import subprocess

import aces_task

import harness


def test_a_landmark_cohort_on_meds_agrees_with_aces(tmp_path):
    """Every record lies on a boundary of a window, or a day from one."""
    history, gap, horizon = aces_task.HISTORY, aces_task.GAP, aces_task.HORIZON
    days = [edge + step for edge in (-history, 0, gap, gap + horizon) for step in (-1, 0, 1)]
    diagnoses = f"""SELECT n // 5 AS patient,
        DATE '{aces_task.LANDMARK}' + {days}[1 + (hash(n) % {len(days)})::INTEGER] AS date,
        ['714.0', '714.1', '401.9', '250.00'][1 + (hash(n, 1) % 4)::INTEGER] AS code FROM range(5000) t(n)"""
    study, command = aces_task.write(tmp_path, diagnoses)
    subprocess.run(command, check=True, capture_output=True)
    cohort = harness.cohort(study)
    assert 50 < cohort.labelled.labels.sum() < len(cohort) - 50
    assert dict(zip(cohort.patient, cohort.labelled.labels[:, 0], strict=True)) == aces_task.labels(tmp_path)
