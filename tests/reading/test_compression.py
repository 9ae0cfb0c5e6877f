import bz2
import gzip
import lzma
import random
import tarfile
import threading
import zlib
from contextlib import suppress
from itertools import pairwise

import pyarrow as pa
import pytest

from footfall.errors import DataError
from footfall.reading import compression
from footfall.reading.formats import lines
from tests.support.files import FIXTURES, write
from tests.support.reading import read, shrink

TEXT = b"n,square\n" + b"".join(b"%d,%d\n" % (n, n * n) for n in range(2000))
ROWS = [(str(n), str(n * n)) for n in range(2000)]


def hadoop_snappy(data):
    """One block of several chunks."""
    chunks = [
        pa.compress(data[start : start + 5000], "snappy", asbytes=True)
        for start in range(0, len(data), 5000)
    ]
    return len(data).to_bytes(4) + b"".join(len(chunk).to_bytes(4) + chunk for chunk in chunks)


CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "deflate": zlib.compress,
    "snappy": hadoop_snappy,
}


@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_and_streams_joined_end_to_end(codec):
    pack = CODECS[codec]
    assert read(write(f"a.csv.{codec}", pack(TEXT)), "n", "square").rows == ROWS
    joined = pack(TEXT[:1001]) + pack(TEXT[1001:])
    assert read(write(f"B.{codec.upper()}", joined), "n", "square").rows == ROWS


@pytest.mark.parametrize("name", ["log", "log.csv", "log.gz"])
@pytest.mark.parametrize("codec", ["gz", "bz2", "xz", "zst"])
def test_a_signature_wins_over_the_name(codec, name):
    assert read(write(name, CODECS[codec](TEXT)), "n", "square").rows == ROWS


@pytest.mark.parametrize("codec", ["bz2", "deflate", "snappy"])
def test_files_that_hadoop_compressed(codec):
    plain = (FIXTURES / "hadoop/also-viewed/input/000000_0").read_text(encoding="utf-8")
    cells = [line.split("\x01") for line in plain.splitlines()]
    expected = [tuple("" if cell == r"\N" else cell for cell in row) for row in cells]
    assert read(FIXTURES / f"hadoop/codecs/000000_0.{codec}", 1, 2, 3, 4, 5).rows == expected * 40


@pytest.mark.parametrize("share", [0.5, 0.999])
@pytest.mark.parametrize("codec", CODECS)
def test_a_file_that_is_cut_off_fails_the_run_by_name(codec, share):
    packed = CODECS[codec](TEXT)
    write("in/a.csv", TEXT)
    write(f"in/b.{codec}", packed[: int(len(packed) * share)])
    with pytest.raises(DataError, match=rf"Cannot read in/b\.{codec}.*Repair or replace"):
        read("in", "n", max_rejected="100%")


def test_a_cut_far_below_the_first_lines_is_noticed():
    packed = gzip.compress(TEXT * 40, 1)
    with pytest.raises(DataError, match=r"Cannot read a\.gz"):
        read(write("a.gz", packed[: len(packed) // 2]), "n")


@pytest.mark.parametrize("codec", CODECS)
def test_plain_text_under_a_codecs_name_fails(codec):
    with pytest.raises(DataError, match=rf"a\.{codec}: it is plain text.*Remove \.{codec} from"):
        read(write(f"a.{codec}", TEXT), "n")


@pytest.mark.parametrize("codec", ["xz", "gz"])
def test_nothing_after_a_stream_is_passed_over(codec):
    first, second = CODECS[codec](TEXT[:1001]), CODECS[codec](TEXT[1001:])
    padded = write(f"a.{codec}", first + bytes(2**17) + second + bytes(4))
    assert read(padded, "n", "square").rows == ROWS
    for rest in (b"x" + second[1:], b"x", second[:1], second[:9], second[:-1]):
        with pytest.raises(DataError, match=rf"Cannot read a\.{codec}"):
            read(write(f"a.{codec}", first + rest), "n")


@pytest.mark.parametrize("codec", ["gz", "deflate"])
def test_a_flipped_bit_gives_the_same_rows_or_an_error(codec):
    packed, chance = CODECS[codec](TEXT), random.Random(1)
    for at in [*range(2, 14), *range(-10, 0), *chance.sample(range(len(packed)), 40)]:
        damaged = bytearray(packed)
        damaged[at] ^= 1 << chance.randrange(8)
        with suppress(DataError):
            assert read(write(f"a.{codec}", bytes(damaged)), "n", "square").rows == ROWS


@pytest.mark.parametrize("step", [64, 100, 501])
def test_gzip_streams_with_every_field_in_their_headers(step, monkeypatch):
    monkeypatch.setattr(compression, "_STEP_BYTES", step)
    monkeypatch.setattr(compression, "_HEADER_BYTES", 50)
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\6\0BC\2\0ab" + b"name.csv\0" + b"comment\0"
    header += zlib.crc32(header).to_bytes(4, "little")[:2]
    cuts = sorted([0, 0, *random.Random(step).choices(range(len(TEXT)), k=400), len(TEXT)])
    members = [header + gzip.compress(TEXT[start:end])[10:] for start, end in pairwise(cuts)]
    assert read(write("a.gz", b"".join(members)), "n", "square").rows == ROWS


def test_a_large_file_is_unpacked_on_another_thread(monkeypatch):
    shrink(monkeypatch, block=1000)
    threads, chunks = set(), lines.TextFile._line_blocks

    def watched(*arguments):
        for block in chunks(*arguments):
            threads.add(threading.current_thread().name.partition("_")[0])
            yield block

    monkeypatch.setattr(lines.TextFile, "_line_blocks", watched)
    packed = gzip.compress(TEXT)
    assert read(write("a.gz", packed), "n", "square", threads=1).rows == ROWS
    alone = len(threads)
    threads.clear()
    assert read("a.gz", "n", "square", threads=2).rows == ROWS
    assert len(threads) == alone + 1
    with pytest.raises(DataError, match=r"Cannot read a\.gz.*cut off"):
        read(write("a.gz", gzip.compress(TEXT * 40)[:-9]), "n", threads=2)


@pytest.mark.parametrize(
    ("name", "content", "packing"),
    [
        ("a", pa.compress(b"n\n1\n", "lz4", asbytes=True), "lz4"),
        ("a.lzo", b"x", "lzo"),
        ("a.br", b"x", "br"),
        ("a.snappy", b"\xff\x06\x00\x00sNaPpY", "framed Snappy"),
        ("a.tar.gz", gzip.compress(b"x"), "tar"),
        ("a", tarfile.TarInfo("a.csv").tobuf(), "tar"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_packings_are_refused_by_name(name, content, packing):
    with pytest.raises(DataError, match=f"packed as {packing},.*Unpack it"):
        read(write(name, content), 1)
