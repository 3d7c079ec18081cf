"""The next of 39 chronic diseases in hospital stays, after the NTF paper.

From the paper come the number of diseases, the attributes, the shares of smokers and drinkers, and the
28 % of patients with a new disease at their last stay. The diseases and their effects are plausible values.
"""

from harness import Cohort, Dataset, Scenario, Window, simulate

from .outpatient_care import in_system

SMOKER, DRINKER, PULSE = "attr:smoker", "attr:drinker", "attr:fast-pulse"
SYSTOLIC, DIASTOLIC = "attr:high-systolic", "attr:high-diastolic"

# Name, ICD-10 category, new in 10,000 stays, odds ratio per decade, and causes with their odds ratios.
DISEASES: list[tuple[str, str, int, float, dict[str, float]]] = [
    ("hypertension", "I10", 400, 1.3, {SYSTOLIC: 3, DIASTOLIC: 2, "diabetes": 1.8, "obesity": 2}),
    ("diabetes", "E11", 220, 1.1, {"obesity": 4, "hypertension": 1.5, "hyperlipidaemia": 1.5}),
    ("hyperlipidaemia", "E78", 140, 1.0, {"diabetes": 2.5, "coronary disease": 2.5, "stroke": 2}),
    ("coronary disease", "I25", 80, 1.3, {"angina": 5, "heart attack": 8, "diabetes": 1.8, SMOKER: 2}),
    ("angina", "I20", 40, 1.2, {"hypertension": 1.8, "hyperlipidaemia": 2, SMOKER: 1.8}),
    ("heart attack", "I21", 35, 1.3, {"coronary disease": 3, "angina": 3, "diabetes": 1.8, SMOKER: 2.5}),
    ("heart failure", "I50", 70, 1.6, {"heart attack": 4, "atrial fibrillation": 3, "valve disease": 4}),
    ("atrial fibrillation", "I48", 80, 1.7, {PULSE: 3, "heart failure": 3, "hyperthyroidism": 4}),
    ("valve disease", "I34", 25, 1.4, {"heart failure": 2}),
    ("heart block", "I44", 20, 1.7, {"coronary disease": 2}),
    ("stroke", "I63", 70, 1.5, {"atrial fibrillation": 4, "hypertension": 2, SYSTOLIC: 1.5, SMOKER: 1.7}),
    ("late effects of stroke", "I69", 15, 1.3, {"stroke": 20}),
    ("peripheral vascular disease", "I73", 15, 1.4, {"diabetes": 3, SMOKER: 3}),
    ("kidney disease", "N18", 60, 1.4, {"diabetes": 3, "hypertension": 2, "gout": 2, "heart failure": 2}),
    ("anaemia", "D64", 90, 1.3, {"kidney disease": 4, "peptic ulcer": 2.5, "bowel cancer": 3}),
    ("gout", "M10", 50, 1.2, {"kidney disease": 3, DRINKER: 2.5, "female": 0.4}),
    ("obesity", "E66", 30, 0.7, {}),
    ("hypothyroidism", "E03", 20, 1.1, {"female": 3, "hyperthyroidism": 5}),
    ("hyperthyroidism", "E05", 15, 0.8, {"female": 2.5, PULSE: 3}),
    ("COPD", "J44", 60, 1.5, {SMOKER: 7, "asthma": 3, "female": 0.6}),
    ("asthma", "J45", 45, 0.9, {"female": 1.3}),
    ("bronchiectasis", "J47", 15, 1.3, {"COPD": 4}),
    ("sleep apnoea", "G47", 20, 0.8, {"obesity": 8, "female": 0.5}),
    ("lung cancer", "C34", 20, 1.3, {SMOKER: 7, "COPD": 2.5}),
    ("bowel cancer", "C18", 20, 1.4, {DRINKER: 1.5}),
    ("liver cancer", "C22", 8, 1.2, {"cirrhosis": 12, "hepatitis": 6}),
    ("metastases", "C78", 8, 1.0, {"lung cancer": 20, "bowel cancer": 15, "liver cancer": 15}),
    ("hepatitis", "B18", 35, 0.8, {"female": 0.6}),
    ("cirrhosis", "K74", 12, 1.0, {"hepatitis": 10, DRINKER: 5}),
    ("peptic ulcer", "K27", 45, 1.2, {SMOKER: 1.8, "osteoarthritis": 1.8}),
    ("reflux", "K21", 45, 1.0, {"obesity": 2}),
    ("dementia", "F03", 45, 2.5, {"stroke": 2.5, "Parkinson's disease": 4}),
    ("Parkinson's disease", "G20", 18, 1.6, {}),
    ("epilepsy", "G40", 18, 0.9, {"stroke": 5, DRINKER: 2}),
    ("depression", "F32", 30, 0.9, {"female": 1.8, "stroke": 2}),
    ("osteoarthritis", "M19", 35, 1.4, {"female": 1.7, "obesity": 2.5}),
    ("osteoporosis", "M81", 12, 1.7, {"female": 5, "rheumatoid arthritis": 3, "COPD": 1.8}),
    ("rheumatoid arthritis", "M06", 8, 1.0, {"female": 3, SMOKER: 1.8}),
    ("cataract", "H25", 50, 1.7, {"diabetes": 2}),
]

SCENARIO = Scenario(
    "chronic-synthetic",
    population=Scenario.Group(age=(70, 14), female=0.48, visits=(2.5, 2.5), diagnoses=2.5),
    ages=(18, 105),
    years=(1993, 2015),
    window=Window(),
    system="icd10",
    common_diagnoses=in_system(
        "icd10", "J18 N39 R07 R42 R50 K52 R55 E87 J22 R06 A41 R10 L03 K92 E16 J06 K59 R33 R51 N17 K29 R00"
    ),
    outcome=Scenario.Progression(
        [
            Scenario.Disease(name, f"icd10:{code}", new / 10_000, per_decade, causes)
            for name, code, new, per_decade, causes in DISEASES
        ],
        attributes={SMOKER: 690 / 4168, DRINKER: 381 / 4168, SYSTOLIC: 0.4, DIASTOLIC: 0.15, PULSE: 0.12},
    ),
)


def load(seed: int, patients: Scenario.Patients = 3000, signal: Scenario.Signal = 1) -> Cohort:
    """Simulated: which of 39 chronic diseases is new at the next hospital stay (NTF)."""
    return simulate(SCENARIO, seed, patients, signal)


DATASET = Dataset(SCENARIO.name, load)
