"""Growth of boxes, and of groups of them. The box is the replicate."""
