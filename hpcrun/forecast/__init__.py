"""Biases and verdicts predicted without sampling."""
