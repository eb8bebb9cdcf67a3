"""One training loop, its data, and the calibration of what it trains."""
