"""The reader's networks in Keras. Reading on a CPU runs their ONNX exports instead."""
