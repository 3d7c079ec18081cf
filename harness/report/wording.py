"""A run in sentences: the question, how it was tested, and the answer."""

from collections.abc import Iterator, Sequence

from ..core.cohort import Question
from ..core.lists import joined
from ..results.experiment import Experiment
from ..results.summary import DatasetResult, MethodResult, Summary
from .cohort_tables import follow_up_in_words, size_in_words
from .numbers import estimate, interval, label, number, percent, sentence

WHY_HIDDEN = (
    "A figure is hidden where it would give away a count of 1 to 10 real patients; "
    "the exact figures are in private/summary.json."
)
NOT_WITHHELD = (
    "harness 0.1.0 made this run, whose figures can give away small counts. Run it again to share it."
)
NOT_ISOLATED = "The folds were not isolated, since one process ran them all (--debug)."
WHY_BLANK = "What a warning quotes of real data is left out (…). It is whole in private/summary.json."
MOST_NAMED = 4  # methods, in a sentence
FAR_OFF = 1.25  # observed over expected, or the reverse, beyond which the answer says so


def caveats(summary: Summary) -> Iterator[str]:
    if not summary.isolated:
        yield NOT_ISOLATED
    if summary.of_version_1 and not all(dataset.simulated for dataset in summary.datasets):
        yield NOT_WITHHELD
    elif any(map(_hides, summary.datasets)):
        yield WHY_HIDDEN


def warnings(summary: Summary) -> list[str]:
    """Each once, with its dataset where there are several."""
    own = {one.text for dataset in summary.datasets for one in dataset.warnings}
    found = [("", one.text) for one in summary.warnings if one.text not in own]
    for dataset in summary.datasets:
        found += [(f" on {dataset.name}" * (len(summary.datasets) > 1), one.text) for one in dataset.warnings]
    lines = [sentence(f"Warning{where}: {text}") for where, text in dict.fromkeys(found)]
    return lines + [WHY_BLANK] * any("…" in line for line in lines)


def _hides(dataset: DatasetResult) -> bool:
    sizes = [dataset, *dataset.parts.values(), *dataset.subgroups, *dataset.by_target]
    counts = [
        dataset.patients,
        *(size.cases for size in sizes),
        *(count for step in dataset.attrition for count in (step.patients, step.rows, step.records)),
    ]
    metrics = (figure for method in dataset.methods for figure in method.metrics.values())
    return dataset.hidden or None in counts or any(figure.hidden for figure in metrics)


def question(asked: Question) -> str:
    """Empty for a run from before the question was recorded."""
    parts = [f"{asked.outcome} {asked.period}".strip()]
    parts += [
        f"{word} {text}" for word, text in {"in": asked.population, "from": asked.cutoff}.items() if text
    ]
    return f"How well can we predict {', '.join(parts)}?" if asked.outcome else ""


def description(dataset: DatasetResult, settings: Experiment) -> str:
    targets = f", {dataset.targets} targets" if dataset.targets > 1 else ""
    size = size_in_words(dataset, dataset.several_rows)
    sentences = [f"{size}{targets}; {protocol(dataset, settings)}; seed {settings.seed}"]
    if (
        dataset.splits == 1
        and dataset.parts
        and is_trained(dataset)
        and not (dataset.external or dataset.hidden)
    ):
        training, test = (
            size_in_words(dataset.parts[part], dataset.several_rows) for part in ("training", "test")
        )
        sentences += [f"Training: {training}", f"Test: {test}"]
    if not dataset.external:
        sentences += follow_up_in_words(dataset)
    elif dataset.risk is not None and dataset.external.risk is not None:
        sentences.append(
            f"The risk is {percent(dataset.risk)} in training, and {percent(dataset.external.risk)} in the test"
        )
    if settings.margin is not None:
        sentences.append(f'"No worse" is within {settings.margin:g} of {dataset.reference}')
    for metric, value in (dataset.ceiling or {}).items():
        if value is not None:
            sentences.append(f"Ceiling: the true risk scores {label(metric)} {number(value)}")
    if dataset.at_sampled_ratio:
        sentences.append("PPV, NPV, AUPRC, Brier and probabilities are at the sampled ratio")
    elif dataset.prevalence is not None:
        sentences.append(
            f"PPV, NPV, AUPRC, Brier and probabilities are reweighted to a prevalence of {dataset.prevalence:g}"
        )
    notes = [note for note in dataset.external.notes if note not in dataset.notes] if dataset.external else []
    return " ".join(
        map(sentence, [*sentences, *dataset.notes, *(f"External test: {note}" for note in notes)])
    )


def is_trained(dataset: DatasetResult) -> bool:
    """A saved model that is validated was trained elsewhere."""
    return "training" not in dataset.parts or dataset.parts["training"].rows != 0


def protocol(dataset: DatasetResult, settings: Experiment) -> str:
    if not is_trained(dataset):
        return "all are tested, by a model that was saved earlier"
    repeats = f", repeated {settings.repeats} times" if settings.repeats > 1 else ""
    external = dataset.external and f" ({size_in_words(dataset.external, dataset.external.several_rows)})"
    return {
        "kfold": f"{settings.folds}-fold cross-validation{repeats}",
        "holdout": "a held-out fifth",
        "temporal": "tested on the latest fifth of the cut-offs",
        "external": f"tested on {settings.test_dataset}{external or ''}",
        "leave-one-out": f"tested on each {settings.by} in turn",
        "given": "split as the data says",
    }[settings.protocol]


def rescaling(dataset: DatasetResult) -> str:
    """Which methods' probabilities are not their own."""
    rescaled, own = (
        [method.name for method in dataset.finished if (method.scores == "rank") == which]
        for which in (True, False)
    )
    if not rescaled:
        return "No method was rescaled: the risks are their own." * bool(own)
    how = "rescaled on the tuning part (Platt) to give risks"
    if not own:
        return f"Every method's scores were {how}."
    return f"The scores of {joined(rescaled)} were {how}. Not rescaled: {joined(own)}."


def sufficiency(dataset: DatasetResult, settings: Experiment) -> str:
    """How sure the best figure is, and the smallest difference that the run could have found."""
    if not (
        rows := [row for row in dataset.finished if dataset.featured and row.name not in dataset.unshown]
    ):
        return ""
    metric, sentences = label(dataset.ranking_metric), []
    if ci := rows[0].metrics[dataset.ranking_metric].ci:
        sentences.append(
            f"The {metric} of {rows[0].name} is known to within about ±{(ci[1] - ci[0]) / 2:.3f}."
        )
    found = {
        row.name: gap for row in rows if row.versus_reference and (gap := row.versus_reference.detectable)
    }
    for name, gap in list(found.items())[:1]:
        span = f" (from {min(found.values()):.3f} to {max(found.values()):.3f} over all the methods)" * (
            len(found) > 1
        )
        sentences += [
            f"The smallest difference in {metric} that this run could have found between {name} and "
            f"{dataset.reference} is {gap:.3f}{span}.",
            "A true difference of that size is found four times in five, and a smaller one may well be missed.",
            "These figures are for sites like those tested, so more patients at the same sites narrow them little."
            if settings.protocol == "leave-one-out"
            else "To find one half the size takes about four times the patients.",
        ]
    return " ".join(sentences)


def answer(dataset: DatasetResult) -> list[str]:
    """The result, and then what qualifies it."""
    metric = label(dataset.ranking_metric)
    if not dataset.finished:
        return ["No method finished."]
    if dataset.hidden:
        return ["There are too few cases or controls for any figure, so the methods are not ranked."]
    if not (rows := [row for row in dataset.finished if row.name not in dataset.unshown]):
        return [f"Every method's {metric} is hidden, so the methods are not ranked."]
    best, figure = rows[0], rows[0].metrics[dataset.ranking_metric]
    score = f"{metric} {number(figure.mean)}" + (
        f" (95% interval {interval(figure.ci)})" if figure.ci else ""
    )
    top = ("highest" if dataset.higher_is_better else "best") + " of those not hidden" * bool(dataset.unshown)
    if rows[1:]:
        sentences = [f"{best.name} scored {top}, with {score}.", _verdicts(dataset, rows)]
    else:
        sentences = [
            f"{best.name} scored {score}.",
            f"Every other {metric} is hidden." * bool(dataset.unshown),
        ]
    if dataset.ranking_metric == "auroc" and figure.ci and figure.ci[0] <= 0.5:
        sentences.insert(1, "A coin might do as well.")
    if close := _with_verdict(rows, "no worse"):
        sentences.append(f"Within the margin, no worse than {dataset.reference}: {', '.join(close)}.")
    if failed := [row.name for row in dataset.methods if row.status != "ok"]:
        sentences.append(f"Did not finish: {joined(failed)}.")
    return list(filter(None, [*sentences, _miscalibration(best), _range_of_targets(dataset, best)]))


def _verdicts(dataset: DatasetResult, rows: Sequence[MethodResult]) -> str:
    reference, tests = (
        dataset.reference,
        {row.name: row.versus_reference for row in rows if row.versus_reference},
    )
    if reference in dataset.unshown:
        return f"The {label(dataset.ranking_metric)} of the reference, {reference}, is hidden."
    if not tests:
        return f"The reference, {reference}, did not finish."
    if all(test.p is None and test.verdict == "no evidence" for test in tests.values()):
        return f"There is no test against {reference} to show."
    if rows[0].name == reference:
        worse = [
            name
            for name, test in tests.items()
            if test.verdict == "worse" or (test.p is not None and test.p < 0.05)
        ]
        if not worse:
            return "It is the reference, and its lead could be chance."
        return f"It is the reference, and is shown to be better than {_some(worse)}."
    if not (better := _with_verdict(rows, "better")):
        return f"There is no evidence that any {'of them' if dataset.unshown else 'method'} is better than {reference}."
    if better == [rows[0].name]:
        return f"It is shown to be better than the reference, {reference}."
    return f"Shown to be better than the reference, {reference}: {_some(better)}."


def _with_verdict(rows: Sequence[MethodResult], verdict: str) -> list[str]:
    return [row.name for row in rows if row.versus_reference and row.versus_reference.verdict == verdict]


def _some(names: Sequence[str]) -> str:
    rest = len(names) - MOST_NAMED + 1
    return joined(names if rest < 2 else [*names[: MOST_NAMED - 1], f"{rest} others"])


def _miscalibration(method: MethodResult) -> str:
    figure = method.metrics.get("observed-expected")
    if not figure or not figure.ci or not figure.mean or figure.ci[0] <= 1 <= figure.ci[1]:
        return ""
    if 1 / FAR_OFF <= figure.mean <= FAR_OFF:
        return ""
    side = "high" if figure.mean < 1 else "low"
    ratio = estimate(figure.mean, figure.ci, 2)
    return f"The risks of {method.name} are too {side}: observed over expected is {ratio}."


def _range_of_targets(dataset: DatasetResult, method: MethodResult) -> str:
    found = sorted(
        (figure.mean, row.name) for row in dataset.by_target if (figure := row.result(method.name, "auroc"))
    )
    if len(found) < 2:
        return ""
    (low, worst), (high, best) = found[0], found[-1]
    return f"By target, the AUROC of {method.name} runs from {low:.2f} ({worst}) to {high:.2f} ({best})."
