"""A page's text, from the PDF where it covers the ink and from OCR where not."""
