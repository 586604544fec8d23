"""Files: results, checkpoints, the output folder, import and export."""
