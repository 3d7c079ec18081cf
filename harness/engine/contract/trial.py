"""Tries a plugin's rules. Its code runs in workers, so that a crash or a hang is a finding like any other."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from ..executors.calls import Failure
from ..executors.hosted import HostedModel, JobFailed, JobRefused
from ..executors.workers import InProcessWorker, ProcessWorker, Worker
from ..jobs import JobRunner
from ..registry import Entry, PluginRef
from .datasets import DatasetRules
from .methods import SEED, MethodRules
from .metrics import MetricRules
from .rules import Finding, rules_of, try_rule

log = logging.getLogger(__name__)

RULES = {"method": MethodRules, "dataset": DatasetRules, "metric": MetricRules}


def findings(entry: Entry, parameters: dict[str, Any], timeout: float, debug: bool) -> list[Finding]:
    """Stops if the first rule fails or a worker ends, since the others would then fail for the same reason."""
    found: list[Finding] = []
    with ExitStack() as workers:

        def start(make_host: Callable[[], Any]) -> Worker:
            return workers.enter_context(closing((InProcessWorker if debug else ProcessWorker)(make_host)))

        attempt = _attempts(entry, parameters, timeout, start)
        for name, asks in rules_of(RULES[entry.ref.kind]).items():
            log.info("Checking that %s %s", entry.ref.name, asks)
            answer = attempt(name)
            found.append(Finding(asks, "failed", _cause(answer)) if isinstance(answer, Failure) else answer)
            if found[0].status == "failed" or (isinstance(answer, Failure) and not answer.traceback):
                break
    return found


def _attempts(
    entry: Entry, parameters: dict[str, Any], timeout: float, start: Callable[[Callable[[], Any]], Worker]
) -> Callable[[str], Finding | Failure]:
    """A method's rules need several processes, and so run here. The others run in one worker."""
    ref = entry.ref
    if ref.kind != "method":
        return partial(start(partial(_hosted_rules, ref, parameters)).call, try_rule, timeout=timeout)
    rules = MethodRules(
        entry.record,
        parameters,
        lambda: HostedModel(ref, parameters, SEED, start(partial(JobRunner, ref)), timeout),
    )

    def attempt(name: str) -> Finding | Failure:
        try:
            return try_rule(rules, name)
        except (JobFailed, JobRefused) as error:
            return error.failure

    return attempt


def _hosted_rules(ref: PluginRef, parameters: dict[str, Any]) -> DatasetRules | MetricRules:
    return DatasetRules(ref.load(), parameters) if ref.kind == "dataset" else MetricRules(ref.load())


def _cause(failure: Failure) -> str:
    if any(words in failure.cause for words in ("read-only", "readonly", "WRITEABLE")):
        return f"it tried to change its input, whose arrays are read-only; copy them first. {failure.cause}"
    return failure.cause
