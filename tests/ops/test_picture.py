"""fovea/picture.h against OpenCV and Pillow."""

import io
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from library import BAD_DATA, BGR, GRAY8, I420, INVALID, FoveaError, Image, c, check, ffi, options
from PIL import Image as Pillow
from PIL import ImageOps

from support import DATA, needs_data

JPEG, PNG = range(2)
pillow_heif.register_heif_opener()
PictureOptions = options("fv_picture_options")


def decode(data):
    """Grey as (height, width), or RGB."""
    return Image.made_by(c.fv_picture_decode, data, len(data)).planes()[0]


def read_pages(data, bits=0):
    picture = ffi.new("fv_picture **")
    check(c.fv_picture_open(data, len(data), picture))
    with ffi.gc(picture[0], c.fv_picture_close):
        return [
            Image.made_by(c.fv_picture_read, picture[0], page, bits).planes()[0]
            for page in range(c.fv_picture_count(data, len(data)))
        ]


def encode(image, **settings):
    data, size = ffi.new("void **"), ffi.new("size_t *")
    check(c.fv_picture_encode(image.handle, PictureOptions(**settings), data, size))
    with ffi.gc(data[0], c.fv_free):
        return bytes(ffi.buffer(data[0], size[0]))


def scene(width=67, height=45):
    noise = np.random.default_rng(1).integers(0, 256, (6, 8, 3), np.uint8)
    return cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)


def saved(format, mode="RGB", **settings):
    file = io.BytesIO()
    Pillow.fromarray(scene()).convert(mode).save(file, format, **settings)
    return file.getvalue()


def tiff(pixels, **settings):
    file = io.BytesIO()
    tifffile.imwrite(file, pixels, **settings)
    return file.getvalue()


def distance(ours, theirs):
    assert ours.shape[:2] == theirs.shape[:2]
    return np.abs(np.atleast_3d(ours).astype(int) - np.atleast_3d(theirs))


def distance_from_opencv(data):
    """With what is transparent laid on white."""
    data_array = np.frombuffer(data, np.uint8)
    theirs = cv2.imdecode(data_array, cv2.IMREAD_COLOR)[..., ::-1]
    whole = np.atleast_3d(cv2.imdecode(data_array, cv2.IMREAD_UNCHANGED))
    if whole.shape[2] == 4:
        opacity = whole[..., 3:] / np.iinfo(whole.dtype).max
        theirs = np.rint(theirs * opacity + 255 * (1 - opacity))
    return distance(decode(data), theirs)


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
    "tiff big": saved("TIFF", big_tiff=True),
    "jpeg 2000": saved("JPEG2000"),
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


def test_a_raw_file_is_named_and_its_preview_not_read():
    assert "raw file" in refusal(saved("TIFF", tiffinfo={254: 1}))


@pytest.mark.parametrize("orientation", [1, 6, 7])
@pytest.mark.parametrize("format", ["HEIF", "AVIF"])
def test_a_phones_photo_is_turned_once(format, orientation):
    exif = Pillow.Exif()
    exif[0x112] = orientation
    data = saved(format, quality=95, exif=exif.tobytes())
    upright = ImageOps.exif_transpose(Pillow.open(io.BytesIO(data))).convert("RGB")
    assert upright.width == (67 if orientation == 1 else 45)
    assert distance(decode(data), np.asarray(upright)).mean() < 6
    assert "truncated" in refusal(data[:-200])


GREY = scene()[..., 0]
RAMP = np.tile(np.arange(256), (4, 1))
TIFFS = {
    "jpeg": (saved("TIFF", compression="jpeg", quality=100), scene()),
    "zstd": (saved("TIFF", compression="zstd"), scene()),
    "tiled": (tiff(scene(), tile=(16, 16), byteorder=">"), scene()),
    "cmyk": (saved("TIFF", "CMYK"), scene()),
    "ycbcr": (saved("TIFF", "YCbCr"), scene()),
    "planes": (tiff(scene().transpose(2, 0, 1), photometric="rgb", planarconfig=2), scene()),
    "infrared": (tiff(np.dstack([scene(), GREY]), photometric="rgb", extrasamples=[0]), scene()),
    "fractions": (tiff(np.float32(scene() / 255), photometric="rgb"), scene()),
    "floats": (tiff(np.float32(GREY)), GREY),
    "signed": (tiff(np.int16(RAMP * 8 - 1000)), RAMP),
    "thermal": (tiff(np.uint16(RAMP * 4 + 29000)), RAMP),
    "no data": (tiff(np.float32(np.where(RAMP == 0, np.nan, RAMP))), RAMP),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_kinds_of_tiff(kind):
    data, expected = TIFFS[kind]
    assert distance(decode(data), expected).mean() < 1


def test_a_tiff_as_ffmpeg_writes_a_frame_of_video():
    command = "ffmpeg -v error -i - -vf crop=66:44 -pix_fmt yuv420p -c:v tiff -f image2pipe -"
    data = subprocess.check_output(command.split(), input=saved("PNG"))
    expected = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert distance(decode(data), expected).mean() < 2


def test_doubles_are_named():
    assert "64 bits" in refusal(tiff(np.float64(GREY)))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("extension", [".png", ".tif", ".ppm"])
def test_16_bits_of_which_some_are_used(extension, bits):
    deep = np.uint16(scene()[..., ::-1] / 255 * (2**bits - 1))
    data = cv2.imencode(extension, deep)[1].tobytes()
    assert distance(decode(data), scene()).max() <= 1
    assert distance(read_pages(data, bits=16)[0], deep[..., ::-1] / 257).max() <= 1


@pytest.mark.parametrize(
    ("format", "mode"), [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("TIFF", "RGBA")]
)
def test_transparency_is_shown_over_white(format, mode):
    picture, file = Pillow.fromarray(np.dstack([scene(), GREY[::-1]])).convert(mode), io.BytesIO()
    picture.save(file, format, lossless=True, exact=True)
    white = Pillow.new("RGBA", picture.size, "white")
    shown = np.asarray(Pillow.alpha_composite(white, picture.convert("RGBA")))[..., :3]
    assert distance(decode(file.getvalue()), shown).max() <= 1


@pytest.mark.parametrize("settings", [{}, {"bigtiff": True, "byteorder": ">"}])
def test_a_tiffs_pages_of_any_size_are_read_and_its_previews_are_not(settings):
    pages, file = [scene(), GREY[:9], scene(20, 30)], io.BytesIO()
    with tifffile.TiffWriter(file, **settings) as writer:
        for page in pages:
            writer.write(GREY[:4, :4], subfiletype=1)
            writer.write(page)
    for ours, page in zip(read_pages(file.getvalue()), pages, strict=True):
        assert np.array_equal(ours, page)


@pytest.mark.parametrize("format", ["WEBP", "GIF"])
def test_each_frame_of_an_animation_is_built_on_those_before(format):
    frames, file = [np.zeros((20, 30, 3), np.uint8) for _ in range(6)], io.BytesIO()
    for index, frame in enumerate(frames):
        frame[4:12, : 4 * index] = 200
    first, *others = map(Pillow.fromarray, frames)
    first.save(file, format, save_all=True, append_images=others, lossless=True)
    assert np.array_equal(read_pages(file.getvalue()), frames)
    with pytest.raises(FoveaError, match="truncated"):
        read_pages(file.getvalue()[:-6])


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
