"""From figures to what people read: tables, plots and the HTML page."""
