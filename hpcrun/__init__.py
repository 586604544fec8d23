"""Injection and recovery campaigns for gravitational-wave tests of general relativity."""

__version__ = "0.1.0"
