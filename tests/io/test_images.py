import io
import struct
import zlib

import numpy
import PIL.Image
import PIL.ImageCms
import PIL.ImageDraw
import PIL.ImageOps
import pillow_heif
import pytest

from mindseye.core.image import Image
from mindseye.errors import InputError

RED, BLUE, WHITE, BLACK = (255, 0, 0), (0, 0, 255), (255, 255, 255), (0, 0, 0)


def flag():
    picture = PIL.Image.new("RGB", (64, 32), BLUE)
    picture.paste(RED, (0, 0, 32, 16))
    return picture


def encoded(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def looks_like(image, expected):
    return numpy.abs(numpy.asarray(image.pixels(), int) - numpy.asarray(expected, int)).mean() < 12


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_usual_formats_are_read(kind):
    assert looks_like(Image.open(encoded(flag(), kind)), flag())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_once(kind, orientation):
    tagged = flag()
    tagged.getexif()[0x0112] = orientation
    upright = PIL.ImageOps.exif_transpose(tagged)
    file = encoded(flag(), kind, exif=tagged.getexif())
    assert looks_like(Image.open(file), upright)
    assert looks_like(Image.open(PIL.Image.open(io.BytesIO(file))), upright)


def test_a_heic_from_a_phone_held_upright():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    file = io.BytesIO()
    pillow_heif.from_pillow(flag()).save(file, exif=exif.tobytes(), quality=95)
    assert looks_like(Image.open(file.getvalue()), flag().rotate(-90, expand=True))


def test_damaged_metadata_does_not_hide_the_picture():
    assert looks_like(Image.open(encoded(flag(), exif=b"Exif\0\0nonsense")), flag())


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_lines_on_nothing_stay_visible(mode):
    if mode == "P":
        picture, options = PIL.Image.new("P", (9, 9), 0), {"transparency": 0}
        picture.putpalette([0, 0, 0, 0, 0, 0])
    else:
        picture, options = PIL.Image.new(mode, (9, 9), 0), {}
    PIL.ImageDraw.Draw(picture).line((0, 4, 8, 4), fill=1 if mode == "P" else "black")
    pixels = Image.open(encoded(picture, **options)).pixels()
    assert (pixels.getpixel((4, 4)), pixels.getpixel((0, 0))) == (BLACK, WHITE)


def test_white_lines_on_nothing_stay_visible():
    picture = PIL.Image.new("RGBA", (9, 9), 0)
    PIL.ImageDraw.Draw(picture).line((0, 4, 8, 4), fill="white")
    pixels = Image.open(picture).pixels()
    assert (pixels.getpixel((4, 4)), pixels.getpixel((0, 0))) == (WHITE, BLACK)


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_cmyk_keeps_its_colours(kind):
    assert looks_like(Image.open(encoded(flag().convert("CMYK"), kind)), flag())


@pytest.mark.parametrize(
    ("dtype", "white", "kind"),
    [
        ("<u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("<u2", 4095, "TIFF"),
        ("<f4", 1, "TIFF"),
        ("<i4", 10**7, "TIFF"),
    ],
)
def test_deep_grey_is_scaled_and_not_clipped(dtype, white, kind):
    ramp = numpy.linspace(0, white, 256).reshape(1, 256).astype(dtype)
    pixels = Image.open(encoded(PIL.Image.fromarray(ramp), kind)).pixels()
    assert numpy.abs(numpy.asarray(pixels, int)[0, :, 0] - numpy.arange(256)).max() <= 1


def test_a_colour_profile_is_applied_once():
    srgb = PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    image = Image.open(PIL.Image.open(io.BytesIO(encoded(flag(), icc_profile=swapped))))
    assert looks_like(image, PIL.Image.merge("RGB", flag().split()[::-1]))


def test_the_callers_picture_is_left_alone():
    picture = flag()
    picture.info["note"] = "mine"
    Image.open(picture)
    assert picture.info == {"note": "mine"}


def png_header(width, height):
    file = bytearray(encoded(PIL.Image.new("1", (1, 1))))
    file[16:24] = struct.pack(">II", width, height)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    return bytes(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (encoded(flag(), "JPEG")[:-40], "damaged"),
        (png_header(13_300, 13_300), "limit of 175,000,000 pixels"),
        (png_header(100_000, 100_000), "limit of 175,000,000 pixels"),
    ],
    ids=["empty", "html", "postscript", "lfs", "cut", "large", "huge"],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(InputError, match=rf"bad\.png.*{cause}"):
        Image.open(tmp_path / "bad.png")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot find.*gone\.png"):
        Image.open(tmp_path / "gone.png")


def test_drawing_on_a_scaled_copy_leaves_the_next_one_clean():
    image = Image.open(flag())
    first = image.shown(16)
    clean = first.tobytes()
    first.paste(WHITE, (0, 0, 16, 8))
    assert image.shown(16).tobytes() == clean != first.tobytes()
