"""Photos on record: their originals, dates, boxes, states and scale."""
