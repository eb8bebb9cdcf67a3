"""Finding signals in time and frequency, measuring them, and resampling them for a model."""
