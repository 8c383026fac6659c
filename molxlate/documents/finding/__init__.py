"""Where the structures are on a page, and each one read as a drawing."""
