"""The campaign file: its schema, its expansion into tasks, and their identity."""
