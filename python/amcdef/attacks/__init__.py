"""Adversarial perturbations: one gradient loop, its step rules, and their power budgets."""
