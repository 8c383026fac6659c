"""Which accelerators this machine has, found without starting any framework."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

# What JAX itself looks for, in jax/_src/hardware_utils.py. Google's disks share the vendor id.
_PCI_DEVICES = Path("/sys/bus/pci/devices")
_GOOGLE = "0x1ae0"
_TPUS = {"0x0027", "0x0056", "0x005e", "0x0062", "0x0063", "0x006f", "0x0076"}


def has_tpu() -> bool:
    for device in _PCI_DEVICES.glob("*"):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text().strip() for name in ("vendor", "device"))
            if vendor == _GOOGLE and kind in _TPUS:
                return True
    return False


def best_backend() -> str:
    """JAX on a TPU, which TensorFlow cannot drive there, or without TensorFlow."""
    return "jax" if has_tpu() or not find_spec("tensorflow") else "tensorflow"
