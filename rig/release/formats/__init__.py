"""One writer for each kind of file in a release."""
