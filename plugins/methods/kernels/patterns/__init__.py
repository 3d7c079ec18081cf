"""Frequent sequential patterns: mining them, and finding who has them.

An itemset is a pattern of one element in sequences of one visit, so one miner serves both.
"""

from .bits import ONE, Words, kernel, lowest_bit, u
from .matching import match, match_blocks, total_weight
from .mining import Shape, mine
from .pattern import Patterns
from .support import MAX_PATTERNS, Support, min_count

__all__ = [
    "MAX_PATTERNS",
    "ONE",
    "Patterns",
    "Shape",
    "Support",
    "Words",
    "kernel",
    "lowest_bit",
    "match",
    "match_blocks",
    "min_count",
    "mine",
    "total_weight",
    "u",
]
