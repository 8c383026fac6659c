"""Every structure in a document, with its page, box and compound number."""
