"""From frequent patterns to the few that a classifier uses."""

from .association import chi_square, is_significant, significant_counts
from .pruning import Rules, cover, has_general_rule, ranked_rules, vote
from .subsumption import unsubsumed

__all__ = [
    "Rules",
    "chi_square",
    "cover",
    "has_general_rule",
    "is_significant",
    "ranked_rules",
    "significant_counts",
    "unsubsumed",
    "vote",
]
