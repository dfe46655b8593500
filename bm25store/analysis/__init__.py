"""From text to words and terms. Knows nothing of SQL."""
