"""Tries a plugin's rules in a worker, so that a crash or a hang is a finding like any other."""

import logging
import pickle
from typing import Any

import cloudpickle

from ..jobs import worker_registry
from ..plugin_files import PluginFile
from ..registry import Entry
from ..worker import Failure, Worker
from .datasets import DatasetRules
from .methods import MethodRules
from .metrics import MetricRules
from .rules import Finding, rules_of, try_rule

log = logging.getLogger(__name__)

RULES = {"method": MethodRules, "dataset": DatasetRules, "metric": MetricRules}

_on_trial: list[object] = []  # in the worker: keeps one fit for the rules that share it


def findings(kind: str, entry: Entry, parameters: dict[str, Any], timeout: float) -> list[Finding]:
    """Stops early if the first rule fails, since every other would then fail for the same reason."""
    files = (entry.code,) if isinstance(entry.code, PluginFile) else ()
    subject = entry.record.name if entry.code else cloudpickle.dumps(entry.record)
    found: list[Finding] = []
    worker = Worker()
    try:
        for name, asks in rules_of(RULES[kind]).items():
            log.info("Checking that %s %s", entry.record.name, asks)
            finding = worker.call(_try, kind, subject, files, parameters, name, timeout=timeout)
            found.append(Finding(asks, "failed", finding.cause) if isinstance(finding, Failure) else finding)
            if isinstance(finding, Failure) or found[0].status == "failed":
                break
    finally:
        worker.close()
    return found


def _try(
    kind: str, subject: str | bytes, files: tuple[PluginFile, ...], parameters: dict[str, Any], rule: str
) -> Finding:
    if not _on_trial:
        record = (
            pickle.loads(subject)
            if isinstance(subject, bytes)
            else worker_registry(files).entry(kind, subject).record
        )
        _on_trial.append(RULES[kind](record, parameters))
    return try_rule(_on_trial[0], rule)
