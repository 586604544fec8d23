"""Waveforms, deviations, detectors, noise, strain and injections."""
