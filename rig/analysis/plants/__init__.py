"""Plants through their days: tracking, people's edits, and the rows that follow."""
