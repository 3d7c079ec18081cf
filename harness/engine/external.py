"""Holds an external test to the training cohort's question, and to other people."""

import logging
from dataclasses import replace

import numpy as np

from ..core.cohort import Cohort
from ..core.errors import BadInput
from .datasets import warn_of_unseen_codes

log = logging.getLogger(__name__)


def aligned(name: str, cohort: Cohort, test: Cohort) -> Cohort:
    """The external cohort, with its targets in the training cohort's order."""
    ours, theirs = cohort.labelled, test.labelled
    if shared := len(np.intersect1d(cohort.patient, test.patient)):
        log.warning(
            "%s and --test-dataset share %d patient ids; if they are the same people, the test is not external",
            name,
            shared,
        )
    warn_of_unseen_codes("--test-dataset", theirs.histories, ours.histories.codes)
    if len(ours.targets) == len(theirs.targets) == 1:
        return test
    if missing := [target for target in ours.targets if target not in theirs.targets]:
        raise BadInput(
            f'--test-dataset lacks the target "{missing[0]}" of {name}. Give both the same targets.'
        )
    columns = [theirs.targets.index(target) for target in ours.targets]
    labelled = replace(
        ours, histories=theirs.histories, labels=theirs.labels[:, columns], at_risk=theirs.at_risk[:, columns]
    )
    return replace(
        test, labelled=labelled, true_risk=None if test.true_risk is None else test.true_risk[:, columns]
    )
