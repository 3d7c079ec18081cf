"""From predictions to figures: calibration, statistics, leaderboards and verdicts."""
