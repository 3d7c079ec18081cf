"""Which diseases are new at each patient's last visit."""

import numpy as np

from ...sources.parsing.days import PAST
from .rules import CohortRules
from .selection import DesignSample, Selection


def select(rules: CohortRules) -> DesignSample:
    last_visit = rules.records.visit_span()[1]
    selection = Selection.of_everybody(rules, last_visit - 1 - rules.design.gap_days)
    selection.leave_out("no visit", last_visit == PAST)
    selection.apply_rules(
        until=last_visit, unobserved="not under observation from the cut-off to the last visit"
    )

    patient, target, day, weight = rules.first_records
    labels = np.zeros((len(last_visit), len(rules.targets)), bool)
    at_risk = np.ones_like(labels)
    labels[patient, target] = (day == last_visit[patient]) & (weight > 0)
    at_risk[patient, target] = day >= last_visit[patient]  # a record in the gap counts as earlier
    return DesignSample(selection, labels, at_risk, list(rules.targets))
