"""Photos as scanners, microscopes and print shops save them."""

import io
import itertools
import struct

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from seedstation.common.errors import SeedStationError
from seedstation.photos.decoding import decode
from tests.support.photos import encoded

COLOUR = np.full((40, 60, 3), (40, 60, 120))
COLOUR[:, :30] = (170, 110, 50)
GREY = COLOUR[..., 0]


def tiff(values, **how):
    tifffile.imwrite(saved := io.BytesIO(), values, metadata=None, **how)
    return saved.getvalue()


def deep(values, white):
    return np.round(values / 255 * white).astype(np.uint16)


def packed_in_12_bits(values):
    """Written as 16 bits, and then repacked."""
    content = bytearray(tiff(deep(values, 4095), photometric="rgb" if values.ndim == 3 else "minisblack"))
    page = tifffile.TiffFile(io.BytesIO(content)).pages.first
    bits = np.unpackbits(deep(values, 4095).astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 4:]
    content[page.dataoffsets[0] : page.dataoffsets[0] + bits.size // 8] = np.packbits(bits).tobytes()
    struct.pack_into(f"<{page.samplesperpixel}H", content, page.tags[258].valueoffset, *[12] * page.samplesperpixel)
    return bytes(content)


def preview_and_mosaic():
    with tifffile.TiffWriter(saved := io.BytesIO()) as writer:
        writer.write(COLOUR.astype(np.uint8), subfiletype=1, subifds=1)
        writer.write(np.zeros((400, 600), np.uint16))
    return saved.getvalue()


VARIANTS = {
    "planes": (tiff(np.moveaxis(deep(COLOUR, 65535), 2, 0), photometric="rgb", planarconfig="separate"), COLOUR),
    "12 bits in 16": (tiff(deep(COLOUR, 4095), photometric="rgb", extratags=[(281, "H", 3, [4095] * 3)]), COLOUR),
    "grey 10 bits in 16": (tiff(deep(GREY, 1023), extratags=[(281, "H", 1, 1023)]), GREY),
    "packed grey": (packed_in_12_bits(GREY), GREY),
    "white is zero": (tiff(65535 - deep(GREY, 65535), photometric="miniswhite"), GREY),
    "white is zero, big-endian": (tiff(65535 - deep(GREY, 65535), photometric="miniswhite", byteorder=">"), GREY),
    "floats to 255": (tiff(GREY.astype(np.float32)), GREY),
    "double floats": (tiff(GREY / 255), GREY),
    "colour floats": (tiff((COLOUR / 255).astype(np.float32), photometric="rgb", compression="zlib"), COLOUR),
    "BigTIFF": (tiff(COLOUR.astype(np.uint8), photometric="rgb", bigtiff=True, byteorder=">"), COLOUR),
    "turned": (tiff(np.rot90(COLOUR) / 255, photometric="rgb", extratags=[(274, "H", 1, 6)]), COLOUR),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_kind_of_tiff_gives_the_same_picture(variant):
    content, expected = VARIANTS[variant]
    expected = np.broadcast_to(np.atleast_3d(expected), COLOUR.shape)
    np.testing.assert_allclose(np.asarray(decode("scan.tif", content).image), expected, atol=1)
    with pytest.raises(SeedStationError, match="damaged"):
        decode("scan.tif", content[: len(content) // 2])


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (packed_in_12_bits(COLOUR), "3 channels of 12 bits"),
        (tiff(np.zeros((40, 60, 9), np.uint16), photometric="minisblack", planarconfig="contig"), "9 channels"),
        (tiff(COLOUR.astype(np.uint8), extratags=[(50706, "B", 4, (1, 4, 0, 0))]), "raw file"),
        (preview_and_mosaic(), "raw file"),
        (encoded(Image.new("RGB", (40, 40))).replace(b"\xff\xc0\x00\x11\x08", b"\xff\xc1\x00\x11\x0c"), "than 8 bits"),
    ],
    ids=["packed colour", "hyperspectral", "DNG", "preview", "deep JPEG"],
)
def test_a_whole_file_that_cannot_be_used_is_refused_as_what_it_is(content, what):
    with pytest.raises(SeedStationError, match=what):
        decode("scan", content)


def test_broken_tags_spoil_no_pixel():
    content = encoded(Image.new("RGB", (40, 40), (170, 110, 50)), exif=b"Exif\0\0no tags at all", dpi=(300, 300))
    assert decode("photo", content).image.getpixel((9, 9)) == pytest.approx((170, 110, 50), abs=2)


def test_adobe_rgb_that_only_a_tag_names_is_converted():
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.IFD.Interop: {1: "R03"}}
    # sRGB's pure green, as Adobe RGB (1998) writes it.
    content = encoded(Image.new("RGB", (40, 40), (144, 255, 60)), "PNG", exif=exif)
    assert decode("photo", content).image.getpixel((9, 9)) == pytest.approx((0, 255, 0), abs=6)


def test_a_cmyk_profile_is_applied():
    """The profile's table says that every mix without black ink is the same middle grey."""
    ramp, identity = bytes(range(256)), struct.pack(">9i", *(np.eye(3, dtype=int) << 16).flat)
    grid = bytes(itertools.chain(*[(128, 128, 128), (0, 128, 128)] * 8))
    table = b"mft1\0\0\0\0" + bytes((4, 3, 2, 0)) + identity + ramp * 4 + grid + ramp * 3
    head = struct.pack(">I4xI4s4s4s12x4s", 144 + len(table), 0x02100000, b"prtr", b"CMYK", b"Lab ", b"acsp")
    profile = head.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table
    content = encoded(Image.new("CMYK", (40, 40), (0, 200, 200, 0)), icc_profile=profile)
    assert decode("photo", content).image.getpixel((9, 9)) == pytest.approx((119, 119, 119), abs=3)
