"""Knee osteoarthritis in diagnoses and drugs, after Table 1 of the Deep-KOA paper.

The table has more visits than diagnoses among cases. A visit here is a day with a diagnosis, so both take
the figure for diagnoses. The conditions are those of its Table 3; their effects are plausible values.
"""

from harness import Cohort, Dataset, Scenario, Window, simulate

from . import outpatient_care

Condition, Episode, Group = Scenario.Condition, Scenario.Episode, Scenario.Group

SCENARIO = Scenario(
    "koa-synthetic",
    population=Group(age=(51.00, 15.79), female=0.5109, visits=(21.9, 17.5), diagnoses=21.9, drugs=30.54),
    ages=(25, 105),
    years=(1999, 2013),
    window=Window(history_days=1095, gap_days=365),
    system="icd9",
    common_diagnoses=outpatient_care.DIAGNOSES,
    drugs=outpatient_care.DRUGS,
    never="icd9:V49.84 icd9:844.2 icd9:V43.65",
    outcome=Scenario.Onset(
        "knee osteoarthritis",
        "icd9:715.16 icd9:715.26 icd9:715.36 icd9:715.96",
        cases=Group(age=(64.20, 12.49), female=0.6268, visits=(34.6, 27.7), diagnoses=34.6, drugs=62.11),
        conditions=(
            *outpatient_care.CONDITIONS,
            Condition("icd9:278.00", 0.03, odds_ratio=3),  # obesity
            Condition("icd9:366.10 icd9:375.15 atc:S01XA", 0.07, odds_ratio=2, per_decade=2),  # the eye
            Condition("icd9:533.90 icd9:530.81 atc:A02AX atc:A03FA", 0.10, odds_ratio=1.7, per_decade=1.2),
            Condition("icd9:721.3 icd9:724.02 atc:M01AH atc:M03BX", 0.07, odds_ratio=2.5, per_decade=1.5),
            Condition("icd9:454.9", 0.02, odds_ratio=2, per_decade=1.3),  # varicose veins
        ),
        episodes=(
            Episode(["icd9:717.7"], 0.008, rate_ratio=6),  # chondromalacia of the patella
            Episode(["icd9:719.46 atc:M02AA"], 0.12, rate_ratio=5, within_days=180),  # recent knee pain
            Episode(["icd9:726.60 atc:H02AB"], 0.015, rate_ratio=5),  # enthesopathy, with a steroid
            Episode(["icd9:726.60"], 0.06),
            Episode(["icd9:844.9", "icd9:727.09"], 0.04, rate_ratio=2.5),  # a sprain, then synovitis
            Episode(["icd9:727.09", "icd9:844.9"], 0.04, rate_ratio=0.4),
        ),
    ),
)


def load(
    seed: int,
    patients: Scenario.Patients = 1800,
    signal: Scenario.Signal = 1,
    controls: Scenario.Controls = 8,
) -> Cohort:
    """Simulated: knee osteoarthritis a year ahead, from ICD-9 diagnoses and ATC drugs (Deep-KOA)."""
    return simulate(SCENARIO, seed, patients, signal, controls)


DATASET = Dataset(SCENARIO.name, load)
