"""One reader for each kind of recording. `formats.recordings` chooses among them."""
