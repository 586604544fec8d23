"""The campaign file: its schema, its expansion into tasks, and their identity."""

from hpcrun.campaign.loading import Campaign, load

__all__ = ["Campaign", "load"]
