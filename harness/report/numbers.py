"""How a figure or a count is written."""

from collections.abc import Sequence

from ..results.summary import HIDDEN

LABELS = {
    "auroc": "AUROC",
    "auprc": "AUPRC",
    "ppv": "PPV",
    "npv": "NPV",
    "brier": "Brier",
    "observed-expected": "observed/expected",
    "calibration-slope": "calibration slope",
}


def label(metric: str) -> str:
    return LABELS.get(metric, metric)


def number(value: float | None, form: str = ".3f") -> str:
    return "n/a" if value is None else format(value, form)


def count(value: int | None) -> str:
    return HIDDEN if value is None else f"{value:,}"


def counted(value: int | None, unit: str) -> str:
    return f"number of {unit}s hidden" if value is None else f"{value:,} {unit}{'s' * (value != 1)}"


def percent(share: float) -> str:
    return "<0.1%" if share < 0.0005 else f"{share:.1%}"


def interval(ci: Sequence[float] | None, form: str = ".3f") -> str:
    return "n/a" if ci is None else f"{ci[0]:{form}} to {ci[1]:{form}}"


def estimate(value: float | None, ci: Sequence[float] | None, decimals: int = 3) -> str:
    return number(value, f"z.{decimals}f") + (f" ({ci[0]:z.2f}, {ci[1]:z.2f})" if ci else "")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip(".") + "."


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p)
