"""Real people of the US Medical Expenditure Panel Survey, from one year to the next.

Agency for Healthcare Research and Quality. Its files are for statistical analysis only.
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import harness
from harness import BadInput, Cohort, Dataset, Question

if TYPE_CHECKING:
    import pandas as pd

FILES = {  # of people, conditions and medicines
    2018: ("h209", "h207", "h206a"),
    2019: ("h216", "h214", "h213a"),
    2020: ("h224", "h222", "h220a"),
    2021: ("h233", "h231", "h229a"),
    2022: ("h243", "h241", "h239a"),
}
KINDS = (".dta", ".sas7bdat", ".csv", ".csv.gz")
PAGE = "https://meps.ahrq.gov/mepsweb/data_stats/download_data_files.jsp"
ADVICE = f"Download each as Stata or SAS from {PAGE}, and unzip it there."
RACES = {1: "Hispanic", 2: "White", 3: "Black", 4: "Asian", 5: "Other or several"}
REGIONS = {1: "Northeast", 2: "Midwest", 3: "South", 4: "West"}
HEART = "I20, I21, I25, I48, I50"
ADULT, TARGETS, YEAR_DAYS = 18, 39, 365
AS_NEEDED = 999  # in place of the days supplied
NOTE = "Households report the conditions, and only their year is known. The survey's weights are not used."


def load(seed: int, path: Path, outcome: str | list[str] = HEART) -> Cohort:
    """Real: ICD-10 codes that are new next year, admission, or the next disease, in a US household survey."""
    import pandas as pd

    years = zip(*(_read_year(path, year) for year in _years(path)), strict=True)
    people, conditions, drugs = (pd.concat(tables, ignore_index=True) for tables in years)
    first = people.drop_duplicates("patient").set_index("patient")
    first["cutoff"] = pd.to_datetime(first["year"].astype(str) + "-12-31")

    def dated(table: "pd.DataFrame") -> "pd.DataFrame":
        """Each person's first two years. In a leap year the second ends a day early, so that one horizon fits."""
        rows = table.join(first[["year", "cutoff"]].rename(columns={"year": "year_first"}), on="patient")
        rows["later"] = rows["year"] - rows["year_first"]
        rows = rows[rows["later"].between(0, 1)]
        return rows.assign(date=rows["cutoff"] + pd.to_timedelta(YEAR_DAYS * rows["later"], unit="D"))

    people, conditions, drugs = map(dated, (people, conditions, drugs))
    second = people[people["later"] == 1].set_index("patient")
    first["birth"] = first["cutoff"] - pd.to_timedelta(((first["age"] + 0.5) * 365.25).round(), unit="D")
    first["start"], first["end"] = first["year"], second["date"].reindex(first.index).fillna(first["cutoff"])
    recorded = pd.concat([conditions, drugs]).query("later == 0")["patient"]
    adults = second.index.intersection(first.index[first["age"] >= ADULT]).intersection(recorded.unique())
    asked, words = _outcome(outcome, conditions[conditions["patient"].isin(adults)])
    events = {"patient": "patient", "date": "date"}
    cohort = harness.cohort(
        {
            "source": {
                "patients": {"frame": first, "strata": ["race", "region"]}
                | {column: column for column in ("patient", "birth", "sex", "start", "end")},
                "events": [
                    events | {"frame": conditions, "code": "code", "system": "icd10"},
                    events | {"frame": drugs, "code": "code", "system": "drug", "amount": "days"},
                    events | {"frame": second[second["stays"] > 0], "code_is": "event:admission"},
                ],
            },
            "outcome": asked,
            "design": {
                "kind": "given",
                "frame": second[["cutoff"]],
                "horizon_days": YEAR_DAYS,
                "min_age": ADULT,
            },
        }
    )
    what = words or cohort.question.outcome
    attrition = [
        replace(step, reason="not in the next year's file")
        if step.reason == "not in the given cohort"
        else step
        for step in cohort.attrition
    ]
    question = Question(
        "Next year's health in the Medical Expenditure Panel Survey",
        what,
        "in the next year",
        "US adults with a diagnosis or a drug",
        "the end of their first year in the survey",
    )
    return replace(cohort, attrition=attrition, question=question, notes=[NOTE])


def _outcome(outcome: str | list[str], conditions: "pd.DataFrame") -> tuple[dict[str, Any], str]:
    """The study's [outcome], and its words where the codes' names will not do."""
    entries = outcome.replace(",", " ").split() if isinstance(outcome, str) else outcome
    match [entry.lower() for entry in entries]:
        case ["admission"]:
            return {"codes": ["event:admission"], "recurrent": True}, "a stay in hospital"
        case ["next"]:
            new = conditions.drop_duplicates(["patient", "code"]).query("later == 1")["code"]
            commonest = new.value_counts().sort_index().nlargest(TARGETS).index
            return {"targets": {f"icd10:{code}": [f"icd10:{code}"] for code in commonest}}, ""
    words = f"new ischaemic heart disease, atrial fibrillation or heart failure ({HEART})" * (
        outcome == HEART
    )
    return {"codes": [entry if ":" in entry else f"icd10:{entry}" for entry in entries]}, words


def _years(folder: Path) -> list[int]:
    years = [year for year, names in FILES.items() if any(_find(folder, name) for name in names)]
    if not any(year + 1 in years for year in years):
        beside = [year for year in FILES if {year - 1, year + 1} & set(years)]
        wanted = beside[:1] or list(FILES)[-2:]
        names = ", ".join(name for year in wanted for name in FILES[year])
        raise BadInput(
            f"{folder} needs two years of MEPS in a row, and lacks files such as {names}. {ADVICE}"
        )
    return years


def _find(folder: Path, name: str) -> Path | None:
    found = {path.name.lower(): path for path in folder.rglob("[hH]2*")}
    return next((found[name + kind] for kind in KINDS if name + kind in found), None)


def _read_year(folder: Path, year: int) -> "list[pd.DataFrame]":
    """A negative number is missing, in a column of text too."""
    import pandas as pd

    def read(name: str, numbers: dict[str, str], code: str | None = None) -> "pd.DataFrame":
        if not (path := _find(folder, name)):
            raise BadInput(f"{folder} lacks {name}, one of the three MEPS files of {year}. {ADVICE}")
        cells = harness.read_table(path, ["DUPERSID", *numbers.values(), *filter(None, [code])])
        table = pd.DataFrame({"patient": cells["DUPERSID"].str.strip().str.removesuffix(".0"), "year": year})
        for title, column in numbers.items():
            table[title] = pd.to_numeric(cells[column]).where(lambda number: number >= 0)
        if code:
            table = table.assign(code=cells[code].str.strip())[~cells[code].fillna("-").str.match(r"\s*-")]
        return table

    names = FILES[year]
    facts = {
        "sex": "SEX",
        "age": "AGE53X",
        "race": "RACETHX",
        "region": "REGION53",
        "stays": f"IPDIS{year % 100}",
    }
    people, drugs = read(names[0], facts), read(names[2], {"days": "RXDAYSUP"}, "RXDRGNAM")
    words = {"sex": {1: "male", 2: "female"}, "race": RACES, "region": REGIONS}
    return [
        people.assign(**{column: people[column].map(meaning) for column, meaning in words.items()}),
        read(names[1], {}, "ICD10CDX"),
        drugs.assign(code=drugs["code"].str.lower(), days=drugs["days"].where(drugs["days"] != AS_NEEDED)),
    ]


DATASET = Dataset("meps", load)
