"""Which diseases are new at each patient's last visit."""

import numpy as np

from ...sources.parsing.dates import PAST
from .rules import CohortRules, DesignSample, Selection


def select(rules: CohortRules) -> DesignSample:
    last_visit = rules.records.visit_span()[1]
    selection = Selection(rules, last_visit - 1 - rules.design.gap_days)
    selection.leave_out("no visit", last_visit == PAST)
    selection.apply_rules(until=selection.cutoff)

    patient, target, day = rules.first_records
    labels = np.zeros((len(last_visit), len(rules.targets)), bool)
    at_risk = np.ones_like(labels)
    labels[patient, target] = day == last_visit[patient]
    at_risk[patient, target] = day >= last_visit[patient]  # a record in the gap counts as earlier
    return DesignSample(selection, labels, at_risk, list(rules.targets))
