"""The command line: one file a command, which share `options`, `models` and `errors`."""
