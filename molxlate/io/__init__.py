"""Files: atomic writes, locks, digests, format versions, tables and journals."""
