"""From scores to figures: calibration, uncertainty, the leaderboard, occlusion, the gate's verdict, disclosure."""
