"""Defences: Shapley values, SHAP-AFT, AMSA and their baselines."""
