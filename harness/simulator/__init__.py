"""Simulated patients whose true risk is known, as a cohort or as dated records."""

from .cohorts import simulate
from .scenario import Scenario

__all__ = ["Scenario", "simulate"]
