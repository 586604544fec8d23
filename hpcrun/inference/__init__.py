"""Priors, likelihoods, sampling, the best fit and the audit."""
