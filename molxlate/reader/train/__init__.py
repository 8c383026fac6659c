"""Training the reader, and exporting it to ONNX."""
