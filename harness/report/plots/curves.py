"""Charts with one line a method. Each function gives None where no method has its curve."""

from dataclasses import replace

from ...analysis.disclosure.records import DECIMALS
from ...results.figures import RISK_CURVES, Points
from .chart import COLOURS, GUIDE, QUIET, Axis, Chart, Look, Series, decimal, shortened
from .dataset import OTHER, PlottedDataset

FAINT = Look("#c5ccd4", 1)
LEAST_FALL = 10 * 0.1**DECIMALS  # of a loss that was rounded


def roc(dataset: PlottedDataset) -> Chart | None:
    x, y = _share("Controls flagged (1 - specificity)"), _share("Cases found (sensitivity)")
    return _chart(dataset, "roc", "ROC curve", x, y, "chance", [(0, 0), (1, 1)])


def precision_recall(dataset: PlottedDataset) -> Chart | None:
    highest = max((y for _, y in _points(dataset, "precision-recall")), default=1)
    x, y = _share("Cases found (recall)"), _share("Flagged who are cases (precision)", highest)
    chance = [] if (base := _prevalence(dataset)) is None else [(0.0, base), (1.0, base)]
    return _chart(dataset, "precision-recall", "Precision and recall", x, y, "chance", chance)


def calibration(dataset: PlottedDataset) -> Chart | None:
    """With intervals for the best method."""
    bars = [
        Series(ends, Look(best.look.colour, 1))
        for best in dataset.with_curves[:1]
        for ends in zip(
            *(dataset.figures.curve(best.name, f"calibration-{end}") for end in ("low", "high")), strict=True
        )
    ]
    highest = max(map(max, [*_points(dataset, "calibration"), *(bar.points[1] for bar in bars)]), default=1)
    x, y = _share("Predicted risk", highest), _share("Observed risk", highest)
    chart = _chart(dataset, "calibration", "Calibration", x, y, "perfect", [(0, 0), (1, 1)])
    return chart and replace(chart, series=[*bars, *chart.series])


def spread(dataset: PlottedDataset) -> Chart | None:
    x = _share("Predicted risk", max((risk for risk, _ in _points(dataset, "spread")), default=1))
    return _chart(dataset, "spread", "Spread of the risks", x, _share("Patients with a lower risk"), "", [])


def decision(dataset: PlottedDataset) -> Chart | None:
    if (base := _prevalence(dataset)) is None:
        return None
    risks = sorted({risk for risk, _ in _points(dataset, "decision")})
    everybody = [(risk, base - (1 - base) * risk / (1 - risk)) for risk in risks if risk < 1]
    x = _share("Risk at which one would act", risks[-1])
    y = Axis("Net benefit for 100 patients", [0.0, base], _for_hundred, floor=-base / 20)
    chart = _chart(dataset, "decision", "Decision curve", x, y, "act on everybody", everybody)
    return chart and replace(chart, series=[Series([(0, 0), (1, 0)], Look(QUIET, 1)), *chart.series])


def recall(dataset: PlottedDataset) -> Chart | None:
    x = Axis("Length of each patient's list (k)", [0, 5, *(k for k, _ in _points(dataset, "recall"))])
    return _chart(
        dataset, "recall", "Recall against k", x, _share("New diseases on the list (recall)"), "", []
    )


def training(dataset: PlottedDataset) -> list[Chart]:
    """One for each method that reports its losses, unless their rounding is all that it would show."""
    charts = []
    for name, drawn in dataset.figures.methods.items():
        if drawn.training and drawn.training.losses:
            looks = {"training": Look(COLOURS[0]), "tuning": Look(COLOURS[1], dashes=(9, 4))}
            series = [
                Series(points, looks[part], part, [0] * (len(points) == 1))
                for part, points in drawn.training.losses.items()
            ]
            xs, ys = zip(*(point for one in series for point in one.points), strict=True)
            if not dataset.result.simulated and max(ys) - min(ys) < LEAST_FALL:
                continue
            x, y = (
                Axis(drawn.training.step.capitalize(), [0, round(max(xs))]),
                Axis("Loss in the first fold", ys),
            )
            legend = [(one.hint, one.look) for one in series]
            charts.append(
                Chart(f"Training of {shortened(name)}", dataset.subtitle(), x, y, series, legend, height=200)
            )
    return charts


def _share(label: str, highest: float = 1) -> Axis:
    return Axis(label, [0.0, highest or 0.01], _percent)


def _percent(value: float) -> str:
    return f"{100 * value:g}%"


def _for_hundred(value: float) -> str:
    return decimal(100 * value)


def _points(dataset: PlottedDataset, kind: str) -> Points:
    return [point for method in dataset.methods for point in dataset.figures.curve(method.name, kind)]


def _prevalence(dataset: PlottedDataset) -> float | None:
    """The net benefit at a threshold of zero."""
    return next((benefit for _, benefit in _points(dataset, "decision")), None)


def _chart(
    dataset: PlottedDataset, kind: str, title: str, x: Axis, y: Axis, guide_name: str, guide: Points
) -> Chart | None:
    featured, others, spare = list[Series](), list[Series](), map(Look, COLOURS[4:6])
    for method in dataset.methods:
        if points := dataset.figures.curve(method.name, kind):
            if kind == "spread":  # nobody is taken to be beyond the outermost bands
                points = [(points[0][0], 0), *points, (points[-1][0], 1)]
            own = method.look
            if own == OTHER and kind in ("calibration", "spread") and method.result.scores == "risk":
                own = next(spare, OTHER)  # an equation's calibration is the point of testing it
            grey = own == OTHER
            dotted = len(points) == 1 or (kind in ("calibration", "recall") and not grey)
            look, dots = replace(FAINT if grey else own, size=5), range(len(points) * dotted)
            (others if grey else featured).append(Series(points, look, method.name, dots, tag=method.tag))
    if not featured + others:
        return None
    legend = [(shortened(one.hint), one.look) for one in featured]
    legend += [("other methods", FAINT)] * bool(others) + [(guide_name, GUIDE)] * bool(guide)
    series = [Series(guide, GUIDE), *reversed(featured + others)]
    return Chart(title, dataset.subtitle(of_risk=kind in RISK_CURVES), x, y, series, legend, pickable=True)
