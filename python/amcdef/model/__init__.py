"""The model file, its inference engines, the defended decision and its fusion over time."""
