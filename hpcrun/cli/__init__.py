"""Arguments and printing: one module a command."""
