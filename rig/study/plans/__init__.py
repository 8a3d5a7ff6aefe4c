"""The plan of boxes: reading it, changing it, and printing its labels."""
