"""Metrics, threat models, reports, and the two papers' studies."""
