"""CMAR's class association rules: their ranking, pruning and vote."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness import Sequences

from ..patterns import ONE, Patterns, Words, kernel, lowest_bit, match, match_blocks
from .association import chi_square

COVER_BITS = 2**29  # rules x patients matched at a time
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Rules:
    """Itemset -> class, best first. `rules[rows]` selects some."""

    patterns: Patterns
    label: Ints
    sizes: Ints  # of the classes in training

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.patterns[rows], self.label[rows], self.sizes)

    @property
    def correct(self) -> NDArray[np.int32]:
        return self.patterns.counts[np.arange(len(self)), self.label]

    @property
    def confidence(self) -> Floats:
        """Division rounds correctly, so below 2 ** 26 patients these compare as the fractions do."""
        return self.correct / self.patterns.patients

    @property
    def table(self) -> tuple[NDArray[np.integer], NDArray[np.integer], Ints, int]:
        """Each rule's 2 x 2 table, as `chi_square` takes it."""
        return self.correct, self.patterns.patients, self.sizes[self.label], int(self.sizes.sum())

    @property
    def weight(self) -> Floats:
        """Chi-square squared, over the largest chi-square that the margins allow."""
        correct, matched, size, total = self.table
        largest = chi_square(np.minimum(matched, size), matched, size, total)
        return chi_square(correct, matched, size, total) ** 2 / largest


def ranked_rules(patterns: Patterns, sizes: Ints, needed: NDArray[np.integer]) -> Rules:
    """The rules that `needed[p, class]` of their p patients bear out, by confidence, support and size."""
    rows, label = np.nonzero(patterns.counts >= needed[patterns.patients])
    rules = Rules(patterns[rows], label, sizes)
    return rules[rules.patterns.order_by(-rules.confidence, -rules.correct)]


def has_general_rule(rules: Rules) -> NDArray[np.bool_]:
    """Whether a better rule, of any class, has a proper subset of this one's items."""
    steps, found = np.ascontiguousarray(rules.patterns.steps), np.zeros(len(rules), bool)
    slots = 1 << int(2 * rules.patterns.items.sum(dtype=int)).bit_length()
    reached = np.zeros(1 << steps.shape[1], np.int64)
    _find_general(steps, np.zeros(slots + 1, np.int64), np.zeros(slots + 1, np.int8), reached, found)
    return found


@kernel
def _find_general(
    steps: NDArray[np.int32], edge: Ints, ends_rule: NDArray[np.int8], reached: Ints, found: NDArray[np.bool_]
) -> None:
    """The rules that stay go in a prefix tree, held as a hash table: a node is the slot of its (parent, item).

    `ends_rule` is the size of the rule that ends at a node, or 0.
    """
    root = len(edge) - 1

    def find(node: int, item: int) -> tuple[int, int]:
        key = (node << 32 | item) + 1
        slot = (key * 0x5851F42D4C957F2D >> 32) & (root - 1)
        while edge[slot] and edge[slot] != key:
            slot = (slot + 1) & (root - 1)
        return slot, key

    for rule in range(len(steps)):
        size = steps.shape[1]
        while steps[rule, size - 1] < 0:
            size -= 1
        reached[0], nodes = root, 1
        for index in range(size):
            for parent in range(0 if found[rule] else nodes):
                slot, key = find(reached[parent], steps[rule, index])
                if edge[slot]:
                    found[rule] |= 0 < ends_rule[slot] < size
                    reached[nodes] = slot
                    nodes += 1
        if not found[rule]:
            slot = root
            for index in range(size):
                slot, key = find(slot, steps[rule, index])
                edge[slot] = key
            ends_rule[slot] = size


def cover(rules: Rules, sequences: Sequences, labels: NDArray[np.integer], times: int) -> NDArray[np.bool_]:
    """Database coverage: whether a rule is right about a patient whom fewer than `times` kept rules cover."""
    kept, begin = np.zeros(len(rules), bool), 0
    labels, left = labels.astype(np.int64), np.full(len(labels), times)
    while begin < len(rules) and len(left):
        rows = slice(begin, begin + min(COVER_BITS // len(left) + 1, 4096 + 3 * begin))
        active = np.full((len(left) + 63) // 64, ~np.uint64(0))
        _cover(
            match(sequences, rules.patterns[rows]), rules.label[rows].copy(), labels, left, active, kept[rows]
        )
        sequences, labels, left, begin = sequences[left > 0], labels[left > 0], left[left > 0], rows.stop
    return kept


@kernel
def _cover(
    found: Words, label: Ints, labels: Ints, left: Ints, active: Words, kept: NDArray[np.bool_]
) -> None:
    for rule in range(len(found)):
        for part in range(len(active)):
            word = found[rule, part] & active[part]
            while word and not kept[rule]:
                kept[rule] = labels[64 * part + lowest_bit(word)] == label[rule]
                word &= word - ONE
        for part in range(len(active) if kept[rule] else 0):
            word = found[rule, part] & active[part]
            while word:
                bit = lowest_bit(word)
                left[64 * part + bit] -= 1
                if not left[64 * part + bit]:
                    active[part] ^= ONE << np.uint64(bit)
                word &= word - ONE


def vote(rules: Rules, sequences: Sequences, gap: float) -> tuple[Floats, Ints]:
    """Patients x classes, the summed weights of their rules that are within `gap` of the most confident;
    and each patient's best rule, or -1.
    """
    totals, best = np.zeros((len(sequences), len(rules.sizes))), np.full(len(sequences), -1)
    columns = rules.label.astype(np.int64), rules.confidence, rules.weight
    for rows, found in match_blocks(sequences, rules.patterns):
        _vote(found, *columns, gap + 1e-12, totals[rows], best[rows])  # a gap of exactly `gap` is within it
    return totals, best


@kernel
def _vote(
    found: Words, label: Ints, confidence: Floats, weight: Floats, gap: float, totals: Floats, best: Ints
) -> None:
    for rule in range(len(found)):
        for part in range(found.shape[1]):
            word = found[rule, part]
            while word:
                patient = 64 * part + lowest_bit(word)
                if best[patient] < 0:
                    best[patient] = rule
                if confidence[best[patient]] - confidence[rule] <= gap:
                    totals[patient, label[rule]] += weight[rule]
                word &= word - ONE
