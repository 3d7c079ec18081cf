"""Whether two cohorts hold the same people. An id alone says nothing, since two hospitals both count from 1.

People are paired by one thing, their id or their records, and the pairs are then checked on another. They are the
same people if most pairs pass, which pairs drawn at random could not.
"""

import logging
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ..core.cohort import Cohort
from ..core.errors import BadInput

log = logging.getLogger(__name__)

Keys = NDArray[np.uint64]
Pairs = NDArray[np.int64]  # 2 x pairs: a person of each cohort

RUN = 3  # so many days in a row, with their dates and codes, tell a person; so do as many records, if they are all
SAME_BIRTH = 1.0  # years; an age may be in whole years
CHANCE, DRAWS = 1e-3, 20_000
MOST_KEYS = 4_000_000  # beyond these, both cohorts keep the same share of all possible keys
BLOCK = 100_000  # rows


@dataclass(frozen=True, eq=False)
class People:
    ids: NDArray[np.str_]
    sex: NDArray[np.int8]
    born: NDArray[np.float64]  # in years; NaN if unknown
    keys: dict[
        str, tuple[NDArray[np.int64], Keys]
    ]  # whose they are, and digests of days, runs and whole histories

    @classmethod
    def of(cls, cohort: Cohort, codes: NDArray[np.str_], dated: bool, one_in: int) -> Self:
        histories, first = cohort.labelled.histories, np.unique(cohort.person, return_index=True)[1]
        day = np.zeros(len(cohort), np.int64)
        if dated and cohort.cutoff is not None:
            day = cohort.cutoff.astype("M8[D]").astype(np.int64)
        of_code = _mixed(codes.searchsorted(np.array(histories.codes, str)).astype(np.uint64))
        blocks = [
            _keys(cohort, slice(start, start + BLOCK), day, of_code, one_in)
            for start in range(0, len(cohort), BLOCK)
        ]
        keys = {
            kind: (
                np.concatenate([one[kind][0] for one in blocks]),
                np.concatenate([one[kind][1] for one in blocks]),
            )
            for kind in blocks[0]
        }
        born = day / 365.25 - histories.age
        return cls(np.asarray(cohort.patient)[first], histories.sex[first], born[first], keys)


def require_other_people(name: str, cohort: Cohort, test: Cohort) -> None:
    if not len(cohort) or not len(test):
        return
    histories = cohort.labelled.histories, test.labelled.histories
    codes = np.unique(np.array([*histories[0].codes, *histories[1].codes], str))
    dated = cohort.cutoff is not None and test.cutoff is not None
    one_in = 1 + max(len(one.code) for one in histories) // MOST_KEYS
    ours, theirs = (People.of(one, codes, dated, one_in) for one in (cohort, test))
    by_id = np.array(np.intersect1d(ours.ids, theirs.ids, return_indices=True)[1:])
    by_id = by_id[:, np.argsort(np.char.str_len(ours.ids[by_id[0]]), kind="stable")]  # 9 before 10
    by_run, by_history = (_paired(ours.keys[kind], theirs.keys[kind]) for kind in ("runs", "histories"))
    random = np.random.default_rng(0)
    drawn = np.array([random.integers(len(one.ids), size=DRAWS) for one in (ours, theirs)])
    # A simulator may give two samples the same ids and births.
    by_id_and_birth = by_id[:, :0] if cohort.simulated and test.simulated else by_id
    evidence = [
        ("id and records", by_id, _share_a_day),
        ("id, sex and birth", by_id_and_birth, _born_alike),
        ("records, sex and birth", by_run, _born_alike),
        ("records, sex and birth", by_history, _born_alike),
    ]
    for what, pairs, check in evidence:
        if not (count := _most(check(ours, theirs, pairs))):
            continue
        chance = (check(ours, theirs, drawn).sum() + 1) / (DRAWS + 1)
        if pairs is by_id:  # ids may be given out in order of birth, and then the next id agrees as well
            beside = np.stack([pairs[0, 1:], pairs[1, :-1]])
            chance = max(chance, check(ours, theirs, beside).sum() / pairs.shape[1])
        if special.bdtrc(count - 1, pairs.shape[1], chance) < CHANCE:
            _refuse(name, count, what)
    # By chance, fewer than half of those whose history is their own could find a match.
    if by_history.shape[1] > max(10, min(len(ours.ids), len(theirs.ids)) / 2):
        _refuse(name, by_history.shape[1], "records")
    for what, pairs in {"ids": by_id_and_birth, "runs of records": by_run}.items():
        if count := _most(~_born_apart(ours, theirs, pairs)):
            log.warning(
                f"%s and --test-dataset share the {what} of %d patients; if they are the same people, "
                "the test is not external",
                name,
                count,
            )


def _refuse(name: str, count: int, what: str) -> None:
    raise BadInput(
        f"{name} and --test-dataset hold the same people: {count:,} have the same {what} in both. "
        "Leave them out of one, or use --protocol temporal or leave-one-out on one dataset."
    )


def _most(passed: NDArray[np.bool_]) -> int:
    """How many pairs passed, if three in four did: half of the babies who share a birthday share their sex."""
    return int(passed.sum()) if 4 * passed.sum() >= 3 * len(passed) else 0


def _born_alike(ours: People, theirs: People, pairs: Pairs) -> NDArray[np.bool_]:
    return ~_born_apart(ours, theirs, pairs) & np.isfinite(ours.born[pairs[0]] + theirs.born[pairs[1]])


def _born_apart(ours: People, theirs: People, pairs: Pairs) -> NDArray[np.bool_]:
    """Known to differ in sex or birth."""
    other_sex = ours.sex[pairs[0]] + theirs.sex[pairs[1]] == 1
    return other_sex | (np.abs(ours.born[pairs[0]] - theirs.born[pairs[1]]) > SAME_BIRTH)


def _share_a_day(ours: People, theirs: People, pairs: Pairs) -> NDArray[np.bool_]:
    """With the same codes on it; and nothing else tells them apart."""
    if not pairs.size:
        return np.zeros(0, bool)
    (_, our), (_, their) = ours.keys["days"], theirs.keys["days"]
    days, column = np.unique(np.concatenate([our, their]), return_inverse=True)
    first, second = (
        sparse.csr_array((np.ones(len(own)), (one.keys["days"][0], own)), (len(one.ids), len(days)))[who]
        for one, own, who in zip((ours, theirs), np.split(column, [len(our)]), pairs, strict=True)
    )
    return ((first * second).sum(axis=1) > 0) & ~_born_apart(ours, theirs, pairs)


def _paired(ours: tuple[NDArray[np.int64], Keys], theirs: tuple[NDArray[np.int64], Keys]) -> Pairs:
    """People who share a key that, in each cohort, nobody else has."""
    (our_owners, our), (their_owners, their) = _owned_alone(*ours), _owned_alone(*theirs)
    _, first, second = np.intersect1d(our, their, assume_unique=True, return_indices=True)
    return np.unique([our_owners[first], their_owners[second]], axis=1)


def _owned_alone(owners: NDArray[np.int64], keys: Keys) -> tuple[NDArray[np.int64], Keys]:
    distinct, first, member = np.unique(keys, return_index=True, return_inverse=True)
    alone = np.bincount(member, owners != owners[first][member], len(distinct)) == 0
    return owners[first][alone], distinct[alone]


def _keys(
    cohort: Cohort, rows: slice, cutoff: NDArray[np.int64], of_code: Keys, one_in: int
) -> dict[str, tuple[NDArray[np.int64], Keys]]:
    histories = cohort.labelled.histories[rows]
    histories = histories.where(~histories.is_kind("attribute"))  # which move with the cut-off
    row = histories.row
    day = cutoff[rows][row] - histories.days_before
    starts = np.flatnonzero((np.diff(row, prepend=-1) != 0) | (np.diff(day, prepend=0) != 0))
    days = _mixed(np.add.reduceat(of_code[histories.code], starts) + day[starts].astype(np.uint64))
    row, person = row[starts], cohort.person[rows]
    begins, opens = np.flatnonzero(row[: 1 - RUN] == row[RUN - 1 :]), np.flatnonzero(np.diff(row, prepend=-1))
    runs = days[begins[:, None] + np.arange(RUN)].sum(axis=1)
    telling = np.diff(histories.indptr)[row[opens]] >= RUN  # a lone check-up at 18 is dated by the birthday
    kept_days, kept_runs = days % one_in == 0, runs % one_in == 0
    return {
        "days": (person[row][kept_days], days[kept_days]),
        "runs": (person[row[begins]][kept_runs], runs[kept_runs]),
        "histories": (person[row[opens]][telling], np.add.reduceat(days, opens)[telling]),
    }


def _mixed(numbers: Keys) -> Keys:
    """Each as 64 bits that look random, so that sums of them hardly ever meet."""
    from pandas.util import hash_array  # slow to import

    return hash_array(numbers + np.uint64(1))
