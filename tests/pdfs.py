"""Small PDFs, written by hand so that they share no code with what reads them."""

from hashlib import md5
from typing import NamedTuple

# A black square in the top left corner of a page of 200 x 100 points.
SQUARE = b"0 80 20 20 re f"

_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
_ID, _OWNER, _PERMISSIONS = b"0123456789abcdef", b"o" * 32, -64  # neither print nor copy


class Sheet(NamedTuple):
    width: float = 200
    height: float = 100
    contents: bytes = SQUARE
    entries: str = ""  # more for its dictionary, such as /Rotate 90


def stream(contents, entries=""):
    return b"<</Length %d %s>>stream\n%s\nendstream" % (len(contents), entries.encode(), contents)


def pdf(*sheets, objects=(), catalog="", count=None, password=None):
    """`objects` are numbered from 3. The `password` is the user's: b"" leaves only an owner's."""
    first = 3 + len(objects)
    kids = " ".join(f"{first + 2 * at} 0 R" for at in range(len(sheets)))
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R {catalog}>>".encode(),
        f"<</Type/Pages/Kids[{kids}]/Count {count or len(sheets)}>>".encode(),
        *objects,
    ]
    key, trailer = (None, "") if password is None else _encryption(password)
    for width, height, contents, entries in sheets:
        number = len(bodies) + 2
        page = f"/Type/Page/Parent 2 0 R/MediaBox[0 0 {width} {height}]/Contents {number} 0 R"
        if key:
            contents = _rc4(md5(key + number.to_bytes(5, "little")).digest()[:10], contents)
        bodies += f"<<{page} {entries}>>".encode(), stream(contents)
    file, table = bytearray(b"%PDF-1.7\n"), ["0000000000 65535 f \n"]
    for number, body in enumerate(bodies, 1):
        table.append(f"{len(file):010} 00000 n \n")
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    ending = (
        f"xref\n0 {len(table)}\n{''.join(table)}"
        f"trailer\n<</Size {len(table)}/Root 1 0 R{trailer}>>\nstartxref\n{len(file)}\n%%EOF\n"
    )
    return bytes(file + ending.encode())


def _encryption(password):
    """The standard security handler's revision 2: its key, and its entries in the trailer."""
    permissions = _PERMISSIONS.to_bytes(4, "little", signed=True)
    key = md5((password + _PADDING)[:32] + _OWNER + permissions + _ID).digest()[:5]
    handler = f"/V 1/R 2/P {_PERMISSIONS}/O<{_OWNER.hex()}>/U<{_rc4(key, _PADDING).hex()}>"
    return key, f"/Encrypt<</Filter/Standard{handler}>>/ID[<{_ID.hex()}><{_ID.hex()}>]"


def _rc4(key, text):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    result, j = bytearray(), 0
    for count, byte in enumerate(text, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        result.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(result)
