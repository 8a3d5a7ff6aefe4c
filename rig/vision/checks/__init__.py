"""Whether a photo is good, and what it shows."""
