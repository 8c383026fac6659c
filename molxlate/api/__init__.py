"""The functions behind the commands: `read`, `predict`, `submit` and `evaluate`."""
