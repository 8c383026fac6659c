"""Tell a picture's format from its first bytes or its name. Free of NumPy and Pillow."""

import os
import re
import zlib
from contextlib import suppress
from typing import NamedTuple

HEAD = 4096  # bytes to tell a format by: an SVG may begin with a licence
GZIP = b"\x1f\x8b"


class Format(NamedTuple):
    name: str
    suffixes: str
    signature: bytes  # a regular expression, strict enough that no text file or table matches it


# Under Pillow's names. The list is closed because some of its other decoders run outside programs.
PILLOW = (
    Format("PNG", ".png .apng", rb"\x89PNG\r\n"),
    Format("JPEG", ".jpg .jpeg .jpe .jfif .jif .pjpeg .pjp .mpo", rb"\xff\xd8\xff"),
    Format("GIF", ".gif", rb"GIF8[79]a"),
    Format("BMP", ".bmp", rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"),
    Format("PPM", ".pbm .pgm .ppm .pnm .pfm", rb"P[1-6f](?:(?:\s|#[^\r\n]*+)++\d++){2}\s"),
    Format("TIFF", ".tif .tiff", rb"II[*+]\0|MM\0[*+]"),
    Format("WEBP", ".webp", rb"RIFF.{4}WEBP"),
    Format("AVIF", ".avif .avifs", rb".{4}ftyp(?:.{4}){0,8}avi[fs]"),
    Format("JPEG2000", ".jp2 .j2k .j2c .jpc .jpf .jpx .jpm", rb"\0\0\0\x0cjP  |\xffO\xffQ"),
)

_XML_PROLOGUE = rb"(?:\xef\xbb\xbf)?(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?]\s*)?>)*+"

HEIC = Format("HEIC", ".heic .heics .heif .heifs .hif", rb".{4}ftyp(?:he[iv].|m[is]f1)")
SVG = Format("SVG", ".svg .svgz", _XML_PROLOGUE + rb"<(?:\w+:)?svg[\s>]")
READ = (*PILLOW, HEIC, SVG)  # AVIF before HEIC: both are HEIF, and may give its general brand first

PDF = Format("a PDF", ".pdf", rb"%PDF-")

# These may well hold a drawing, so each gets a row that says why it was not read.
UNREAD = (
    PDF,
    Format("an EPS", ".eps .epsf .epsi", rb"%!PS-Adobe-\S+ EPSF|\xc5\xd0\xd3\xc6"),
    Format("PostScript", ".ps", rb"%!PS(?!-AdobeFont)"),
    Format("an EMF", ".emf .emz", rb"\x01\0\0\0.{36} EMF"),
    Format("a WMF", ".wmf .wmz", rb"\xd7\xcd\xc6\x9a|[\x01\x02]\0\x09\0\0[\x01\x03]"),
    Format("a JPEG XL", ".jxl", rb"\0\0\0\x0cJXL |\xff\x0a"),
    Format("a JPEG XR", ".jxr .wdp", rb"II\xbc\x01"),
    Format("a JBIG2", ".jb2 .jbig2", rb"\x97JB2\r\n"),
    Format("a DjVu", ".djvu .djv", rb"AT&TFORM"),
    Format("a Photoshop PSD", ".psd .psb", rb"8BPS\0[\x01\x02]"),
    Format("a GIMP XCF", ".xcf", rb"gimp xcf "),
    Format("a PICT", ".pict .pct", rb".{522}\0\x11\x02\xff\x0c\0"),
    Format("a PCX", ".pcx .dcx", rb"\x0a[\0\x02-\x05]\x01[\x01\x02\x04\x08]|\xb1\x68\xde\x3a"),
    Format("an icon", ".ico .icns", rb"\0\0\x01\0[^\0]\0.{3}\0[\0\x01]\0|icns\0"),
    Format("a DIB", ".dib", rb"[\x28\x6c\x7c]\0\0\0.{8}\x01\0[\x01\x04\x08\x10\x18\x20]\0"),
    Format("a PAM", ".pam", rb"P7\n(?:#|WIDTH)"),
    Format("a QOI", ".qoi", rb"qoif\0"),
    Format("a DDS", ".dds", rb"DDS \x7c\0"),
    Format("an OpenEXR", ".exr", rb"v/1\x01"),
    Format("an SGI", ".sgi", rb"\x01\xda[\0\x01][\x01\x02]"),
    Format("a Sun raster", ".ras", rb"\x59\xa6\x6a\x95"),
    Format("an XBM", ".xbm", rb"#define \w*_width \d+\s+#define \w*_height \d+\s+static"),
    Format("an XPM", ".xpm", rb"/\* XPM \*/"),
    Format("a DICOM", ".dcm", rb".{128}DICM\x02\0"),
    # It has no magic number: these are the headers that make sense, without and with a palette.
    Format(
        "a TGA",
        ".tga",
        rb".(?:\0[\x02\x03\x0a\x0b]\0{5}|\x01[\x01\x09]\0\0..[\x0f\x10\x18\x20])"
        rb"\0{4}(?:(?!\0\0)..){2}[\x01\x08\x0f\x10\x18\x20]",
    ),
)

_BY_SUFFIX = {suffix: each for each in READ + UNREAD for suffix in each.suffixes.split()}


def format_by_content(head: bytes) -> Format | None:
    """The format of the file that starts with these `HEAD` bytes, if it is a picture."""
    if head.startswith(GZIP):
        with suppress(zlib.error):
            head = zlib.decompressobj(wbits=31).decompress(head, HEAD)
        return SVG if re.match(SVG.signature, head, re.DOTALL) else None
    return next((each for each in READ + UNREAD if re.match(each.signature, head, re.DOTALL)), None)


def format_by_name(path: str) -> Format | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
