"""Days: what is due on each, the sessions held, and the dates that a box can have."""
