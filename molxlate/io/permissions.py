"""Who may read a file that takes the place of another, or that holds the same rows."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

OWNER_ONLY = 0o600
_ACL = "system.posix_acl_access"


def copy_permissions(source: Path, destination: Path) -> None:
    """Give `destination` the mode, owner and group of `source`, as far as this process may."""
    _set_mode(destination, _copy_ownership(source, destination))


def restrict_like(source: Path, destination: Path) -> None:
    """Close `destination` to all who may not use `source`, if it exists. Its owner may write."""
    with suppress(FileNotFoundError):
        mode = destination.stat().st_mode
        _set_mode(destination, mode & _copy_ownership(source, destination) | OWNER_ONLY)


def _copy_ownership(source: Path, destination: Path) -> int:
    """Gives the mode that then lets nobody do more with `destination` than with `source`."""
    status = source.stat()
    mode = stat.S_IMODE(status.st_mode) & 0o777
    if sys.platform == "win32":
        return mode
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):  # only root may give a file away
            os.chown(destination, owner, group)
    if destination.stat().st_gid != status.st_gid:
        shared = mode >> 3 & mode & 0o7  # the group's rights were meant for another group
        return mode & 0o700 | shared << 3 | shared
    if sys.platform == "linux":  # with an access list, the group's bits are only the list's limit
        with suppress(OSError):
            os.removexattr(destination, _ACL)  # the folder's default
        with suppress(OSError):
            os.setxattr(destination, _ACL, os.getxattr(source, _ACL))
    return mode


def _set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # some mounted drives have no modes
        path.chmod(mode)
