"""`report.html` and its plots: plain HTML and SVG, with no script and nothing to fetch."""
