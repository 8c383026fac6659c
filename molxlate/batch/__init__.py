"""Many images: workers, tables in and result files out."""
