"""Figures of results and of tables. ``selection`` chooses a campaign's, and ``gallery`` writes them."""
