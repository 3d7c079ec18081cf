"""Rheumatoid arthritis in outpatient diagnoses, after Table 1 of the eDRAM paper.

The two groups are the paper's. It gives no effect of any code: those are plausible values, not estimates.
"""

from harness import Cohort, Dataset, Scenario, Window, simulate

from . import outpatient_care

Condition, Episode = Scenario.Condition, Scenario.Episode

SCENARIO = Scenario(
    "ra-synthetic",
    population=Scenario.Group(age=(41.78, 20.32), female=0.489, visits=(14.10, 12.6), diagnoses=21.12),
    ages=(0, 100),
    years=(2000, 2008),
    window=Window(history_days=1095),
    system="icd9",
    common_diagnoses=outpatient_care.DIAGNOSES,
    outcome=Scenario.Onset(
        "rheumatoid arthritis",
        "icd9:714.0",
        cases=Scenario.Group(age=(57.76, 15.41), female=0.763, visits=(21.59, 15.72), diagnoses=34.51),
        min_records=3,
        conditions=(
            *outpatient_care.CONDITIONS,
            Condition("icd9:274.9", 0.04, odds_ratio=2, per_decade=1.3),  # gout
            Condition("icd9:285.9", 0.03, odds_ratio=2, per_decade=1.1),  # anaemia
            Condition("icd9:710.2 icd9:375.15 icd9:527.7", 0.015, odds_ratio=4, per_decade=1.3),  # sicca
            Condition("icd9:354.0 icd9:727.03 icd9:727.05", 0.04, odds_ratio=3, per_decade=1.1),  # the hand
            Condition("icd9:715.90 icd9:721.3 icd9:733.00", 0.06, odds_ratio=2, per_decade=1.7),  # wear
        ),
        episodes=(
            Episode(["icd9:714.9"], 0.004, rate_ratio=10),  # polyarthritis of no stated kind
            Episode(["icd9:719.49"], 0.12, rate_ratio=6, within_days=180),  # recent pain in many joints
            Episode(["icd9:719.44 icd9:780.79"], 0.015, rate_ratio=5),  # pain in the hand, with fatigue
            Episode(["icd9:719.44"], 0.08),
            Episode(["icd9:729.5", "icd9:716.59"], 0.04, rate_ratio=2.5),  # limb pain, then arthropathy
            Episode(["icd9:716.59", "icd9:729.5"], 0.04, rate_ratio=0.4),
        ),
    ),
)


def load(
    seed: int,
    patients: Scenario.Patients = 1000,
    signal: Scenario.Signal = 1,
    controls: Scenario.Controls = 1,
) -> Cohort:
    """Simulated: rheumatoid arthritis from three years of ICD-9 diagnoses (eDRAM)."""
    return simulate(SCENARIO, seed, patients, signal, controls)


DATASET = Dataset(SCENARIO.name, load)
