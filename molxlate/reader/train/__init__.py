"""Training the reader, distilling its glance, and exporting both to ONNX."""
