"""Definitions and formulas that every layer shares."""
