"""What a reviewer asks about the analysis, and where the page answers each item of TRIPOD+AI that a run can know."""

from collections.abc import Iterator, Sequence

from ...results.summary import Summary
from ..wording import is_trained, protocol

Contents = Sequence[tuple[int, str, str, str]]  # of each section: its dataset's number, key, id and title

ITEMS = [  # with the keys of the sections that may answer it, the best first
    ("1, 4", "Outcome, population and aim", "top"),
    ("5a, 5b", "Source of the data, and its dates", "study"),
    ("6b", "Who is eligible", "cohort"),
    ("7", "Cleaning of the data", "cohort"),
    ("8a", "The outcome and its horizon", "study top"),
    ("9a, 9b", "Predictors, and when they were measured", "analysis"),
    ("10", "Whether the study is large enough", "size"),
    ("11", "Missing data and loss to follow-up", "analysis"),
    ("12a", "How the data was split", "analysis"),
    ("12c", "The models and their tuning", "repeat"),
    ("12d, 23b", "Differences between sites", "sites"),
    ("12e", "Measures of performance", "leaderboard"),
    ("12f, 13", "Class imbalance and recalibration", "analysis"),
    ("14", "Fairness between groups", "subgroups"),
    ("15", "What a model gives, and its threshold", "analysis"),
    ("16, 20c", "The training data beside the external data", "external"),
    ("18f", "The code of the analysis", "repeat"),
    ("20a", "Flow of patients, outcomes and follow-up", "cohort"),
    ("20b", "Their characteristics", "cohort"),
    ("21", "Patients and outcomes in training, tuning and testing", "cohort"),
    ("12g, 22", "The whole model", "model"),
    ("23a", "Discrimination, with intervals", "leaderboard"),
    ("23a", "Calibration", "calibration targets"),
    ("23a", "Performance in subgroups", "subgroups"),
]
FOR_AUTHORS = (
    "the abstract and background (2, 3), setting and treatments (6a, 6c), assessors (8b, 8c, 9c), how each model "
    "treats its predictors (12b), ethics and open science (17, 18a to 18e), patients' involvement (19), any "
    "updating (24) and the discussion (25 to 27)"
)


def items(summary: Summary, contents: Contents) -> Iterator[tuple[str, str, str, str]]:
    """Each item's number and topic, and the id and name of the place that answers it."""
    places = {key: (anchor, title.partition(":")[0]) for _, key, anchor, title in reversed(contents)}
    places |= {
        "top": ("top", "The question"),
        "model": ("", "Not on this page: harness fit, then harness show"),
    }
    aliases = {
        "study": ("repeat", any(one.study for one in summary.datasets)),
        "sites": ("subgroups", summary.settings.protocol == "leave-one-out"),
        "external": ("cohort", any(one.external for one in summary.datasets)),
    }
    places |= {key: places[home] for key, (home, applies) in aliases.items() if applies and home in places}
    for item, topic, keys in ITEMS:
        found = (places[key] for key in keys.split() if key in places)
        yield item, topic, *next(found, ("", "Not in this run"))


def analysis(summary: Summary) -> dict[str, str]:
    datasets, asked = summary.datasets, summary.settings
    histories = dict.fromkeys(one.window.history_days for one in datasets)
    span = " or ".join("the whole history" if days is None else f"the {days:,} days" for days in histories)
    tuning = (
        f"the best of up to {asked.trials} settings"
        if asked.tune
        else "when to stop; no setting was searched"
    )
    weights = " Those lost to follow-up are left out, and the rest are weighted for them in every figure."
    sites = f"from one {asked.by} to another and " * (asked.protocol == "leave-one-out")
    return {
        "Split": f"The same for every method: {protocol(datasets[0].but(external=None), asked)}."
        + (
            f" Within each training set, a tuning part chooses {tuning}. Nothing is chosen on the test patients."
            * is_trained(datasets[0])
        ),
        "Predictors": f"Age, sex, attributes and the coded records of {span} up to the cut-off. "
        "A method may use fewer. It sees no stratum, id or calendar date.",
        "Missing data": "A code that was not recorded counts as absent. An unknown age, sex or value reaches each "
        "method as unknown." + weights * any(one.weighted and one.follow_up is not None for one in datasets),
        "Risks and decisions": "A method that only ranks is rescaled on the tuning part (Platt). One that gives "
        "log-odds keeps them, shifted only for how the rows were sampled or weighted, and one that gives risks keeps "
        "them as they are. harness does not rebalance the classes, though a method may. A patient is flagged whose "
        "risk is above the average in training.",
        "Intervals and tests": f"They come from the variation {sites}between patients, with a patient's rows or a "
        "matched set as one unit. Each method is compared with the reference on the same patients, with Holm's "
        "adjustment.",
    }
