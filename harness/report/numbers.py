"""How a figure is written."""

from collections.abc import Sequence

LABELS = {"auroc": "AUROC", "auprc": "AUPRC", "ppv": "PPV", "npv": "NPV", "brier": "Brier"}


def label(metric: str) -> str:
    return LABELS.get(metric, metric)


def number(value: float | None, form: str = ".3f") -> str:
    return "n/a" if value is None else format(value, form)


def interval(ci: Sequence[float] | None, form: str = ".3f") -> str:
    return "n/a" if ci is None else f"{ci[0]:{form}} to {ci[1]:{form}}"


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)
