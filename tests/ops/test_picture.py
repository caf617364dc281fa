"""fovea/picture.h against OpenCV and Pillow."""

import ctypes as c
import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from library import BAD_DATA, BGR, GRAY8, I420, INVALID, FoveaError, Image, check, i32, lib, options
from PIL import Image as Pillow
from PIL import ImageOps

from support import DATA, needs_data

JPEG, PNG = range(2)
PictureOptions = options(type=i32, quality=i32)


def decode(data):
    """Grey as (height, width), or RGB."""
    handle = c.c_void_p()
    check(lib.fv_picture_decode(data, c.c_size_t(len(data)), c.byref(handle)))
    return Image(handle).planes()[0]


def encode(image, **settings):
    data, size = c.c_void_p(), c.c_size_t()
    check(lib.fv_picture_encode(image, PictureOptions(**settings), c.byref(data), c.byref(size)))
    try:
        return c.string_at(data, size.value)
    finally:
        lib.fv_free(data)


def scene(width=67, height=45):
    noise = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def saved(format, mode="RGB", **settings):
    file = io.BytesIO()
    Pillow.fromarray(scene()).convert(mode).save(file, format, **settings)
    return file.getvalue()


def distance_from_opencv(data):
    ours = decode(data)
    theirs = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert ours.shape[:2] == theirs.shape[:2]
    return np.abs(np.atleast_3d(ours).astype(int) - theirs)


def refusal(data):
    with pytest.raises(FoveaError) as caught:
        decode(data)
    assert caught.value.status == BAD_DATA
    return str(caught.value)


EXACT = {
    "jpeg": saved("JPEG"),
    "jpeg 4:4:4": saved("JPEG", subsampling=0),
    "jpeg progressive": saved("JPEG", progressive=True),
    "jpeg grey": saved("JPEG", "L"),
    "jpeg cmyk": saved("JPEG", "CMYK"),
    "png": saved("PNG"),
    "png alpha": saved("PNG", "RGBA"),
    "png palette": saved("PNG", "P"),
    "png grey": saved("PNG", "L"),
    "png one bit": saved("PNG", "1"),
    "webp lossless": saved("WEBP", lossless=True),
    "gif": saved("GIF"),
    "bmp": saved("BMP"),
    "bmp palette": saved("BMP", "P"),
    "tiff": saved("TIFF"),
    "tiff lzw": saved("TIFF", compression="tiff_lzw"),
    "ppm": saved("PPM"),
    "pgm": saved("PPM", "L"),
    "pbm": saved("PPM", "1"),
}


@pytest.mark.parametrize("kind", EXACT)
def test_pixels_equal_opencvs(kind):
    assert distance_from_opencv(EXACT[kind]).max() == 0


def test_lossy_webp_is_close_to_opencvs():
    assert distance_from_opencv(saved("WEBP", quality=90)).mean() < 2


@pytest.mark.parametrize("kind", ["jpeg grey", "png grey", "pgm"])
def test_grey_stays_grey(kind):
    assert decode(EXACT[kind]).ndim == 2


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_turns_it_upright(format, orientation):
    exif = Pillow.Exif()
    exif[0x112] = orientation
    exif.endian = "<>"[orientation % 2]
    stored = Pillow.open(io.BytesIO(saved(format, lossless=True))).convert("RGB")
    stored.getexif()[0x112] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert np.array_equal(decode(saved(format, lossless=True, exif=exif)), upright)


@pytest.mark.parametrize("directory", [b"\xff\xff\xff\xff", b"\0\0\0\x08\xff\xff\x01\x12"])
def test_damaged_exif_is_ignored(directory):
    data = saved("JPEG", exif=b"Exif\0\0MM\0*" + directory)
    assert np.array_equal(decode(data), decode(EXACT["jpeg"]))


@pytest.mark.parametrize("kept", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("kind", EXACT)
def test_truncated_is_refused_in_silence(kind, kept, capfd):
    data = EXACT[kind]
    assert "truncated" in refusal(data[: int(len(data) * kept)])
    assert capfd.readouterr() == ("", "")


def test_progressive_jpeg_cut_between_scans_is_truncated():
    data = EXACT["jpeg progressive"]
    assert "truncated" in refusal(data[: data.rindex(b"\xff\xc4")])


def test_corrupt_jpeg_is_refused():
    data = EXACT["jpeg"]
    assert "Corrupt" in refusal(data[:-300] + b"\xff\xd3" + data[-298:])


@pytest.mark.parametrize("flaw", ["no end marker", "stray bytes", "trailer", "unknown version"])
def test_untidy_jpeg_is_read_in_silence(flaw, capfd):
    data = EXACT["jpeg"]
    untidy = {
        "no end marker": data[:-2],
        "stray bytes": data.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1),
        "trailer": data + b"a phone's motion clip",
        "unknown version": data.replace(b"JFIF\0\1", b"JFIF\0\7"),
    }[flaw]
    assert np.array_equal(decode(untidy), decode(data))
    assert capfd.readouterr() == ("", "")


def test_jpeg_with_endless_scans_is_refused():
    data = saved("JPEG", "L", progressive=True)
    first_scan = data[data.index(b"\xff\xda") :]
    first_scan = first_scan[: first_scan.index(b"\xff\xc4")]
    whole_precision = first_scan[:9] + b"\0" + first_scan[10:]
    assert "scans" in refusal(data.replace(first_scan, whole_precision * 300))


def test_sizes_past_the_limit_are_refused():
    jpeg = EXACT["jpeg"].replace(struct.pack(">HH", 45, 67), struct.pack(">HH", 30000, 30000), 1)
    assert "30000x30000 is past the limit" in refusal(jpeg)
    header = b"IHDR" + struct.pack(">II", 30000, 30000) + EXACT["png"][24:29]
    png = EXACT["png"][:12] + header + struct.pack(">I", zlib.crc32(header)) + EXACT["png"][33:]
    assert "limit" in refusal(png)


def test_other_bytes_are_refused():
    assert "empty" in refusal(b"")
    assert "not a JPEG, PNG" in refusal(b"<html>404</html>")


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (saved("TIFF", compression="jpeg"), "JPEG compression"),
        (saved("TIFF", tiffinfo={254: 1}), "raw file"),
        (saved("TIFF").replace(struct.pack("<HH", 284, 3), struct.pack("<HH", 322, 3)), "tiled"),
        (saved("TIFF", big_tiff=True), "BigTIFF"),
        (saved("WEBP", save_all=True, append_images=[Pillow.new("RGB", (67, 45))]), "animated"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        (b"\0\0\0\x18ftypavif\0\0\0\0mif1avif", "AVIF"),
    ],
    ids=range(7),
)
def test_a_kind_that_is_not_read_is_named(data, kind):
    assert kind in refusal(data)


@needs_data
def test_real_jpegs_equal_opencvs():
    paths = sorted(DATA.glob("formats/*/*.jpg"))
    assert len(paths) >= 15
    assert [path.name for path in paths if distance_from_opencv(path.read_bytes()).any()] == []


@needs_data
def test_arithmetic_jpeg_is_refused_when_truncated():
    assert "truncated" in refusal((DATA / "formats/jpeg/testimgari.jpg").read_bytes()[:-500])


@needs_data
def test_pngsuite_is_within_rounding_of_opencvs():
    paths = sorted(DATA.glob("formats/*/*.png"))
    assert len(paths) > 100
    distances = {path.name: distance_from_opencv(path.read_bytes()).max() for path in paths}
    assert {name: distance for name, distance in distances.items() if distance > 2} == {}


@needs_data
def test_real_webps_are_close_to_opencvs():
    paths = sorted(DATA.glob("formats/webp/*.webp"))
    # The two libraries interpolate chroma differently, which shows in the smallest file.
    assert max(distance_from_opencv(path.read_bytes()).mean() for path in paths) < 4


def test_png_keeps_every_pixel():
    bgr = scene()
    grey = bgr[..., 0].copy()
    for format, pixels, expected in [(BGR, bgr, bgr[..., ::-1]), (GRAY8, grey, grey)]:
        data = encode(Image.wrap(format, pixels), type=PNG)
        assert np.array_equal(Pillow.open(io.BytesIO(data), formats=["PNG"]), expected)


@pytest.mark.parametrize(("settings", "quality"), [({}, 90), ({"quality": 35}, 35)])
def test_jpeg_is_written_as_opencv_writes_it(settings, quality):
    bgr = scene(700, 500)
    _, expected = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])
    ours = np.frombuffer(encode(Image.wrap(BGR, bgr), **settings), np.uint8)
    assert np.array_equal(*(cv2.imdecode(data, cv2.IMREAD_COLOR) for data in (ours, expected)))


def test_yuv_is_written_in_colour():
    red = [np.full((side, side), level, np.uint8) for side, level in [(8, 81), (4, 90), (4, 240)]]
    written = np.asarray(Pillow.open(io.BytesIO(encode(Image.wrap(I420, *red), type=PNG))))
    assert np.abs(written.astype(int) - (255, 0, 0)).max() <= 1


@pytest.mark.parametrize("settings", [{"type": 7}, {"quality": 101}])
def test_wrong_options_are_refused(settings):
    with pytest.raises(FoveaError) as caught:
        encode(Image.wrap(BGR, scene()), **settings)
    assert caught.value.status == INVALID
