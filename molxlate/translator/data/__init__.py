"""Images and labels to records, and records or molecules to batches."""
