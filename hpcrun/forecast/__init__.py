"""Biases and verdicts predicted without sampling.

Equation numbers are those of "Systematic biases in parametrized tests of general relativity due to waveform
mismodeling: the impact of neglecting spin precession and higher modes".
"""
