"""Work on many cores or machines, with crashes kept apart. It knows nothing of pictures."""
