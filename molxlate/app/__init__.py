"""Check results by eye: a report on a file of predictions, and an app for one drawing at a time."""
