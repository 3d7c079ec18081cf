"""From simulated records with a known risk, through a study's weights, to each kind of method's probabilities."""

import numpy as np
import pandas as pd
import pytest

import harness

PEOPLE, HORIZON = 12_000, 730


def hazards(diabetic, dying):
    """Of the disease and of death, over the horizon."""
    return 0.1 * np.exp(1.2 * diabetic), dying * np.exp(0.5 * diabetic)


def true_risk(diabetic, dying):
    ill, dead = hazards(diabetic, dying)
    return ill / (ill + dead) * (1 - np.exp(-ill - dead))


def simulated_study(diabetic, dying):
    """Seven in ten would leave before the horizon."""
    random, ids = np.random.default_rng(0), np.arange(PEOPLE)
    onset, death, leaves = (
        np.ceil(random.exponential(HORIZON / rate, PEOPLE).clip(max=5000))
        for rate in (*hazards(diabetic, dying), 1.2)
    )
    end = np.minimum(death, leaves).clip(max=1000)

    def date(days):
        return pd.Timestamp("2015-01-01") + pd.to_timedelta(days, unit="D")

    records = {
        "401.9": (ids, -random.integers(1, 400, PEOPLE)),
        "250.00": (ids[diabetic], -30),
        "428.0": (ids[onset <= end], onset[onset <= end]),
    }
    events = pd.concat(
        pd.DataFrame({"id": who, "date": date(days), "code": code}) for code, (who, days) in records.items()
    )
    dates = {"start": date(-500), "end": date(end), "death": date(np.where(death == end, death, np.nan))}
    return {
        "source": {
            "patients": {"frame": pd.DataFrame({"id": ids, **dates}), "patient": "id"}
            | {key: key for key in dates},
            "events": [{"frame": events, "patient": "id", "date": "date", "code": "code", "system": "icd9"}],
        },
        "outcome": {"codes": ["icd9:428"]},
        "design": {"kind": "landmark", "date": "2015-01-01", "horizon_days": HORIZON},
    }


@pytest.mark.parametrize("dying", [1e-9, 0.4])
def test_probabilities_are_the_known_risk_despite_heavy_drop_out_and_competing_deaths(dying):
    class Equation:
        def fit(self, train, tuning):
            pass

        def predict(self, histories):
            return true_risk(histories.visits() > 1, dying)[:, None]

    diabetic = np.arange(PEOPLE) % 3 == 0
    methods = [
        "naive-bayes",
        "logistic-regression",
        harness.Method("true", lambda seed: Equation(), scores="risk"),
    ]
    run = harness.run(methods, simulated_study(diabetic, dying), folds=3, debug=True, report=False)
    assert {one.scores for one in run.exact.datasets[0].methods} == {"rank", "log-odds", "risk"}
    risks = true_risk(np.array([0, 1]), dying)
    for _, rows in run.predictions.groupby("method", observed=True):
        groups = rows.groupby(diabetic[rows["patient"].astype(int)])
        assert groups["probability"].mean().tolist() == pytest.approx(risks, rel=0.15)
        assert (groups["label"].mean() > 1.15 * risks).all()  # what the weights have to undo
    assert run.leaderboard["observed-expected"].tolist() == pytest.approx([1, 1, 1], abs=0.08)
