"""Sequential patterns by brute force. A sequence or a pattern is text: `ab c` is {a, b} and later {c}."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from builders import histories
from harness import VisitSequences

CASES, CONTROLS = ["a b c", "a b", "ab c", "a c b"], ["b a", "c b a", "b c", "c a"]

visits = st.sets(st.sampled_from("abcde"), min_size=1, max_size=4).map(lambda codes: "".join(sorted(codes)))


def cohorts(most_visits=5, classes=2):
    """(sequences, labels), with every class present."""
    patient = st.tuples(st.lists(visits, max_size=most_visits).map(" ".join), st.integers(0, classes - 1))
    return st.lists(patient, min_size=classes + 3, max_size=24).map(
        lambda rows: (
            [text for text, _ in rows],
            np.array([*range(classes), *(y for _, y in rows[classes:])]),
        )
    )


def events(texts):
    return [[(code, 999 - day) for day, visit in enumerate(text.split()) for code in visit] for text in texts]


def sequences(texts, learnt_from=None):
    features = VisitSequences()
    features.fit(histories(events(texts if learnt_from is None else learnt_from)))
    return features.transform(histories(events(texts)))


def written(patterns, codes):
    return [" ".join(map("".join, pattern)) for pattern in patterns.tolist(codes)]


def size(pattern):
    return len(pattern.replace(" ", ""))


def contains(text, pattern):
    later = iter(text.split())
    return all(any(set(element) <= set(visit) for visit in later) for element in pattern.split())


def every_pattern(codes, items, elements, width):
    if not items or not elements:
        return
    for count in range(1, min(width, items) + 1):
        for element in map("".join, combinations(codes, count)):
            yield element
            yield from (
                f"{element} {rest}" for rest in every_pattern(codes, items - count, elements - 1, width)
            )


def holders(texts, items, elements, width):
    """For each pattern that occurs, the set of patients who have it."""
    codes = sorted(set("".join(texts)) - {" "})
    found = {
        pattern: {row for row, text in enumerate(texts) if contains(text, pattern)}
        for pattern in every_pattern(codes, items, elements, width)
    }
    return {pattern: rows for pattern, rows in found.items() if rows}


def is_distinctive(both, matched, members, total, threshold):
    excess = total * both - matched * members
    return excess > 0 and total * excess**2 > threshold * matched * members * (total - matched) * (
        total - members
    )
