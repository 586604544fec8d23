"""``report.html``: a campaign's findings, tables, figures and diagnostics on one page."""
