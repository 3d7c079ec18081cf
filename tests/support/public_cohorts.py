"""The cohorts of the example studies on public files, worked out with pandas. Each check takes the labels by id."""

import re
from fnmatch import fnmatch

import pandas as pd

from harness import roll_up
from harness.codes.roll_ups import is_chronic


def read(folder, pattern, columns=None):
    frames = [
        pd.read_csv(path, dtype=str, usecols=columns)
        for path in folder.rglob("*")
        if fnmatch(path.name.lower(), pattern.lower())
    ]
    return pd.concat(frames, ignore_index=True).rename(columns=str.lower)


def desynpuf(folder, cohort, labels):
    def covered(year):
        people = read(folder, f"*{year}_Beneficiary*").set_index("desynpuf_id")
        months = people[["bene_hi_cvrage_tot_mons", "bene_smi_cvrage_tot_mons"]].astype(int).min(axis=1)
        return people[months >= people.bene_death_dt.str[4:6].fillna("12").astype(int)]

    first, second = covered(2008), covered(2009)
    claims = read(folder, "*Claims*", lambda column: re.search("_ID|THRU_DT|ICD9_DGNS", column))
    claims = claims.drop(columns="clm_id").melt(["desynpuf_id", "clm_thru_dt"]).dropna()
    claims = claims[claims.value.str.match(r"[EV]?\d")]
    drugs = read(folder, "*Drug*")
    known = {*claims.desynpuf_id[claims.clm_thru_dt < "2009"], *drugs.desynpuf_id[drugs.srvc_dt < "2009"]}
    onset = claims[claims.value.str.startswith("428")].groupby("desynpuf_id").clm_thru_dt.min()
    people = (
        known
        & set(first.index[first.bene_death_dt.isna()])
        & set(second.index) - set(onset.index[onset < "2009"])
    )
    assert labels == {who: onset.get(who, "2010") < "2010" for who in people}


def mimic(folder, cohort, labels):
    stays = read(folder, "admissions.csv*").set_index("hadm_id").dischtime.str[:10]
    rows = read(folder, "diagnoses_icd.csv*").rename(columns={"icd9_code": "icd_code"})
    rows["day"] = rows.hadm_id.map(stays)
    rows["code"] = "icd" + rows.get("icd_version", "9") + ":" + rows.icd_code
    last = rows.groupby("subject_id").day.max()
    seen = pd.concat([rows, read(folder, "pr[eo]*.csv*")])
    seen = set(seen.subject_id[seen.hadm_id.map(stays) < seen.subject_id.map(last)])
    chronic = rows[rows.code.map(is_chronic)]
    first = chronic.groupby(["subject_id", chronic.code.map(lambda code: roll_up(code, "ccs"))]).day.min()
    assert labels == {who: who in first and (first[who] == last[who]).any() for who in seen}


def synthea_onsets(folder):
    """Of heart failure. One that was filed within 60 days of death is dated at death."""
    deaths, rows = read(folder, "patients*").set_index("id").deathdate, read(folder, "conditions*")
    onset = rows[rows.code == "88805009"].groupby("patient").start.min()
    late = (pd.to_datetime(onset) - pd.to_datetime(deaths[onset.index])).dt.days
    return onset.mask(late > 0, deaths)[~(late > 60)]


def synthea(folder, cohort, labels):
    matched(synthea_onsets(folder), cohort, labels, gap=180, controls=4)


def omop(folder, cohort, labels):
    rows = read(folder, "condition_occurrence*")
    onset = rows[rows.condition_source_value == "444814009"].groupby("person_id").condition_start_date.min()
    matched(onset, cohort, labels, gap=30, controls=1)


def matched(onset, cohort, labels, gap, controls):
    """Controls are drawn, so each row is checked, and everybody who fell ill must be accounted for."""
    for who, cutoff in zip(cohort.patient.tolist(), cohort.cutoff + gap + 1, strict=True):
        assert onset[who] == str(cutoff) if labels[who] else onset.get(who, "9999") > str(cutoff)
    left_out = sum(step.patients for step in cohort.attrition if step.reason.startswith("case: "))
    assert len(onset) == len(set(onset.index) & set(labels)) + left_out
    sets = pd.Series(labels.values()).groupby(cohort.matched_set)
    assert set(sets.sum()) == {1} and sets.size().min() >= 2 and sets.size().max() == 1 + controls


def labelled_rows(cohort):
    return dict(
        zip(
            zip(cohort.patient.tolist(), pd.to_datetime(cohort.cutoff), strict=True),
            cohort.labelled.labels.tolist(),
            strict=True,
        )
    )


def readmission(folder, cohort, labels):
    """Each row is a discharge, with its label. Few are left out."""
    stays = read(folder, "*Inpatient*")
    into, out = (pd.to_datetime(stays[column]) for column in ("clm_admsn_dt", "nch_bene_dschrg_dt"))
    expected = {
        (who, day): [(into[stays.desynpuf_id == who] - day).dt.days.between(1, 30).any()]
        for who, day in zip(stays.desynpuf_id, out, strict=True)
    }
    assert labelled_rows(cohort).items() <= expected.items() and len(cohort) > 0.9 * len(expected)


def mortality(folder, cohort, labels):
    deaths = read(folder, "*Beneficiary*").groupby("desynpuf_id").bene_death_dt.last().fillna("")
    rows = labelled_rows(cohort)
    assert rows == {(who, day): [deaths[who].startswith(str(day.year + 1))] for who, day in rows}
    assert {day.year for _, day in rows} == {2008, 2009}


def ten_diseases(folder, cohort, labels):
    claims = read(folder, "*Claims*", lambda column: re.search("DESYNPUF_ID|THRU_DT|ICD9_DGNS", column))
    claims, data = claims.melt(["desynpuf_id", "clm_thru_dt"]).dropna(), cohort.labelled
    for target, pattern in {"diabetes": "250", "stroke": "43[0-46]", "depression": "296[23]|311"}.items():
        onset = claims[claims.value.str.match(pattern)].groupby("desynpuf_id").clm_thru_dt.min()
        year, column = onset.reindex(cohort.patient).str[:4], data.targets.index(target)
        assert data.at_risk[:, column].tolist() == (year != "2008").tolist()
        assert data.labels[:, column].tolist() == year.isin(["2009", "2010"]).tolist()
    assert len(data.targets) == 10


def stroke(folder, cohort, labels):
    rows, people = read(folder, "conditions*"), read(folder, "patients*").set_index("id")
    first = pd.to_datetime(rows.start).groupby([rows.code, rows.patient]).min()
    end = pd.Timestamp(rows.start.sort_values().iloc[-2])  # the last record is alone on its day
    entry = first["59621000"][lambda day: day + pd.Timedelta(days=1826) <= end]
    days = (first["230690007"].reindex(entry.index) - entry).dt.days
    assert labelled_rows(cohort) == {
        (who, day): [days[who] <= 1826] for who, day in entry.items() if not days[who] <= 0
    }
    assert cohort.strata["county"].tolist() == people.county[cohort.patient].tolist()


CHECKS = {"readmission": readmission, "mortality": mortality, "ten-diseases": ten_diseases, "stroke": stroke}
CHECKS |= {"desynpuf": desynpuf, "mimic": mimic, "synthea": synthea, "omop": omop}
