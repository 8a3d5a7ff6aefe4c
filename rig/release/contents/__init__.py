"""What goes into a release: which photos, under which names, with which rows."""
