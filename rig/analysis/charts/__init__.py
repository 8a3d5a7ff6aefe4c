"""Charts, drawn once for a page, a paper and a table."""
