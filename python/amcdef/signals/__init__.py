"""Modulators, the channel, simulation and framing."""
