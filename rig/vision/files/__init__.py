"""From a file to its header, its pixels or a preview."""
