"""Psoriatic arthritis among people with psoriasis, after Table 1 of the TPM-CNN paper.

The table gives no visits, so a visit has 1.5 diagnoses, as in the eDRAM paper. The conditions are those
that the paper's occlusion found; their effects are plausible values.
"""

from harness import Cohort, Dataset, Scenario, Window, simulate

from . import outpatient_care

Condition, Episode, Group = Scenario.Condition, Scenario.Episode, Scenario.Group

SCENARIO = Scenario(
    "psa-synthetic",
    population=Group(age=(46.85, 20.18), female=0.429, visits=(26.7, 21.4), diagnoses=40.1, drugs=43.9),
    ages=(5, 95),
    years=(1999, 2013),
    window=Window(history_days=917, gap_days=180),
    system="icd9",
    common_diagnoses=f"icd9:696.1 {outpatient_care.DIAGNOSES}",
    drugs=outpatient_care.DRUGS,
    outcome=Scenario.Onset(
        "psoriatic arthritis",
        "icd9:696.0",
        cases=Group(age=(42.66, 17.21), female=0.3857, visits=(21.7, 17.4), diagnoses=32.6, drugs=50.4),
        among="icd9:696.1",
        min_records=2,
        conditions=(
            *outpatient_care.CONDITIONS,
            Condition("icd9:696.1 atc:D07AD atc:D05AX atc:D05AA", 0.35, odds_ratio=2),  # active psoriasis
            Condition("icd9:696.1 atc:L04AX atc:D05BB atc:L04AD", 0.06, odds_ratio=3),  # systemic treatment
            Condition("icd9:703.8", 0.04, odds_ratio=2.5),  # the nails
            Condition("icd9:278.00 icd9:272.4", 0.05, odds_ratio=1.5),  # obesity
            Condition("icd9:300.00 icd9:311 atc:N05BA", 0.08, odds_ratio=1.4),  # anxiety and depression
        ),
        episodes=(
            Episode(["icd9:720.0 atc:A07EC"], 0.005, rate_ratio=5),  # spondylitis
            Episode(["icd9:719.49 atc:M01AB"], 0.12, rate_ratio=4, within_days=180),  # recent joint pain
            Episode(["icd9:726.71 icd9:728.71"], 0.015, rate_ratio=3),  # the heel and the sole together
            Episode(["icd9:728.71"], 0.05),
            Episode(["icd9:729.81", "icd9:716.59"], 0.04, rate_ratio=2),  # swelling, then arthropathy
            Episode(["icd9:716.59", "icd9:729.81"], 0.04, rate_ratio=0.5),
        ),
    ),
)


def load(
    seed: int,
    patients: Scenario.Patients = 1500,
    signal: Scenario.Signal = 1,
    controls: Scenario.Controls = 4,
) -> Cohort:
    """Simulated: psoriatic arthritis six months ahead, among people with psoriasis (TPM-CNN)."""
    return simulate(SCENARIO, seed, patients, signal, controls)


DATASET = Dataset(SCENARIO.name, load)
