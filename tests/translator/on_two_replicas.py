"""Decoding under a MirroredStrategy, as on two GPUs. test_translating.py runs this as a script."""

import sys
from pathlib import Path

import pytest
import tensorflow as tf

if __name__ == "__main__":
    (cpu,) = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    from molxlate.nn.devices import describe_devices

    assert describe_devices() == "2 x CPU (TensorFlow)"
    tests = str(Path(__file__).with_name("test_decoding.py"))
    sys.exit(pytest.main([tests, "-q", "-n0", "-k", "plain"]))
