"""Files: recordings, data sets and result records."""
