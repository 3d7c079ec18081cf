"""Fits a method on a holdout split, and has it score the held-out histories with one thing taken out at a time."""

import logging
from contextlib import closing

from ...analysis.counts import cases_and_controls
from ...analysis.explanation import losses, sample
from ...analysis.occlusion import Occlusion
from ...results.explanation import Explained
from ..executors.hosted import HostedModel
from ..plan import Plan

log = logging.getLogger(__name__)


def explained(plan: Plan, top: int) -> Explained:
    variant, seed = plan.single("explain"), plan.options.seed
    with closing(HostedModel.of(variant.entry.ref, variant.candidates[0], variant.seed)) as model:
        [task] = plan.tasks()
        cohort, data, [split] = task.cohort, task.cohort.labelled, task.splits
        log.info("Fitting %s", variant.name)
        fit = model.fit(data[split.train], data[split.tuning])
        held_out = sample(split.test, data.cases)
        weight = None if cohort.weight is None else cohort.weight[held_out]
        occlusion = Occlusion(model.predict, data[held_out], task.ranking, weight, cohort.unit[held_out])
        return Explained(
            method=variant.name,
            dataset=task.name,
            simulated=cohort.simulated,
            seed=seed,
            targets=len(data.targets),
            matched_sets=cohort.matched_set is not None,
            weighted=cohort.weight is not None and cohort.matched_set is None,
            sampled=len(held_out) < len(split.test),
            metric=task.ranking.name,
            intact=occlusion.value,
            notes=fit.notes,
            tables=fit.tables or None,
            tested=cases_and_controls(cohort, held_out),
            **vars(losses(occlusion, cohort, top)),
        )
