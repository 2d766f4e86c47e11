"""One file of each format that capture proves. Headers and structure are real; content is noise."""
import io
import struct
import zipfile

from support import samples
from support.samples import noise


def bmp():
    pixels = noise(24 * 3 * 10)
    info = struct.pack("<IiiHHIIiiII", 40, 24, -10, 1, 24, 0, len(pixels), 2835, 2835, 0, 0)
    return b"BM" + struct.pack("<IHHI", 54 + len(pixels), 0, 0, 54) + info + pixels


def tiff(order, side):
    pixels = noise(side * side)
    tags = [(256, side), (257, side), (258, 8), (262, 1), (273, 8), (279, len(pixels))]
    entries = b"".join(struct.pack(order + "HHII", tag, 4, 1, value) for tag, value in tags)
    head = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8 + len(pixels))
    return head + pixels + struct.pack(order + "H", len(tags)) + entries + bytes(4)


def box(kind, body):
    return struct.pack(">I", 8 + len(body)) + kind + body


def wide_box(kind, body):
    return struct.pack(">I4sQ", 1, kind, 16 + len(body)) + body


def still(brand):
    size = box(b"ispe", struct.pack(">III", 0, 64, 48))
    meta = box(b"meta", bytes(4) + box(b"iprp", box(b"ipco", size)))
    return box(b"ftyp", brand + bytes(4) + b"mif1" + brand) + meta + box(b"mdat", noise(900))


def mp4(brand=b"isom", *kinds, data_box=box):
    head = box(b"ftyp", brand + b"\0\0\2\0isommp41")
    tracks = b"".join(
        box(b"trak", box(b"mdia", box(b"hdlr", bytes(8) + kind + bytes(13)))) for kind in kinds
    )
    return head + data_box(b"mdat", noise(1500)) + box(b"moov", box(b"mvhd", bytes(100)) + tracks)


def mp3_frames():
    return b"".join(b"\xff\xfb\x90\x00" + noise(413, seed) for seed in range(5))


def tagged_mp3():
    return b"ID3\4\0\0\0\0\0\x10" + b"TIT2\0\0\0\6\0\0\3title" + mp3_frames()


def ogg():
    def page(flags, number, body):
        return b"OggS\0" + struct.pack("<BqIIIBB", flags, 0, 7, number, 0, 1, len(body)) + body

    head = page(2, 0, b"OpusHead\1\1" + bytes(9))
    return head + page(0, 1, noise(250)) + page(4, 2, noise(250, 1))


def flac():
    return b"fLaC\x80\0\0\x22\x10\0\x10\0" + bytes(6) + b"\x0a\xc4\x42\xf0" + noise(900)


def webm(*codecs):
    head = b"\x1a\x45\xdf\xa3\x8b\x42\x86\x81\x01\x42\x82\x84webm"
    body = b"".join(bytes([0x86, 0x80 | len(codec)]) + codec for codec in codecs) + noise(900)
    return head + b"\x18\x53\x80\x67" + struct.pack(">H", 0x4000 | len(body)) + body


def woff(signature):
    return signature + struct.pack(">IIHH", 0x10000, 16 + 900, 9, 0) + noise(900)


def docx():
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in ("[Content_Types].xml", "_rels/.rels", "word/document.xml"):
            archive.writestr(zipfile.ZipInfo(name), "<x>" + "y" * 200 + "</x>")
    return out.getvalue()


WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

# name: (bytes, type, width and height)
FORMATS = {
    "png": (samples.png(), "image/png", (40, 30)),
    "jpeg": (samples.JPEG, "image/jpeg", (48, 32)),
    "gif": (samples.GIF, "image/gif", (48, 32)),
    "webp": (samples.WEBP, "image/webp", (96, 64)),
    "bmp": (bmp(), "image/bmp", (24, 10)),
    "tiff-small": (tiff("<", 20), "image/tiff", (20, 20)),
    "tiff-large": (tiff(">", 90), "image/tiff", (90, 90)),
    "avif": (still(b"avif"), "image/avif", (64, 48)),
    "heic": (still(b"heic"), "image/heic", (64, 48)),
    "pdf": (samples.pdf(), "application/pdf", None),
    "wav": (samples.wav(), "audio/wav", None),
    "mp3": (mp3_frames(), "audio/mpeg", None),
    "mp3-tagged": (tagged_mp3(), "audio/mpeg", None),
    "ogg": (ogg(), "audio/ogg", None),
    "flac": (flac(), "audio/flac", None),
    "mp4": (mp4(), "video/mp4", None),
    "m4a": (mp4(b"mp42", b"soun"), "audio/mp4", None),
    "m4a-64-bit": (mp4(b"mp42", b"soun", data_box=wide_box), "audio/mp4", None),
    "mp4-with-sound": (mp4(b"mp42", b"soun", b"vide"), "video/mp4", None),
    "webm-audio": (webm(b"A_OPUS"), "audio/webm", None),
    "webm": (webm(b"A_OPUS", b"V_VP9"), "video/webm", None),
    "woff": (woff(b"wOFF"), "font/woff", None),
    "woff2": (woff(b"wOF2"), "font/woff2", None),
    "zip": (samples.archive(), "application/zip", None),
    "docx": (docx(), WORD, None),
}
