"""From photos to tracked plants: inputs are read, workers compute, and the cache keeps it."""
