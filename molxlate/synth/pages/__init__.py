"""Parts of documents, with the truth about every mark: what the page detector learns from."""
