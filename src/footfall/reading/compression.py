"""Opening a file as its uncompressed bytes."""

import io
import lzma
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from isal import igzip_lib

from footfall.errors import DataError
from footfall.reading.sources import SourceFile

# What Hadoop calls deflate is a zlib stream. A real gzip file is known by its signature.
_BY_EXTENSION = {
    ".gz": "zlib",
    ".gzip": "zlib",
    ".deflate": "zlib",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zstd",
    ".zstd": "zstd",
    ".snappy": "snappy",
}
_BY_SIGNATURE = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\xfd7zXZ": "xz"} | {
    b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)
}
_REFUSED_EXTENSIONS = (".lzma", ".lz", ".lz4", ".lzo", ".lzo_deflate", ".br", ".z", ".sz")
_ARCHIVE_EXTENSIONS = (".7z", ".rar", ".tar", ".tgz", ".txz")
_REFUSED_SIGNATURES = {
    b"\x04\x22\x4d\x18": "lz4",
    b"\x89LZO": "lzo",
    b"7z\xbc\xaf": "7z",
    b"\xff\x06\x00\x00sNaPpY": "framed Snappy",
}
_LARGEST_SNAPPY_BLOCK = 256 * 2**20
_STEP_BYTES = 2**16
_HEADER_BYTES = 2**13
_CHUNK_BYTES = 2**20
_DECOMPRESSORS: dict[str | None, Callable[[], Any]] = {
    # ISA-L is faster than the zlib in Arrow.
    "gzip": partial(igzip_lib.IgzipDecompressor, igzip_lib.DECOMP_GZIP),
    "xz": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
}


def find_compression(file: SourceFile) -> tuple[str | None, str]:
    """The file's codec, and the extension of what is inside."""
    stem, extension = os.path.splitext(file.name.lower())
    codec = _BY_EXTENSION.get(extension)
    if codec:
        extension = os.path.splitext(stem)[1]
    if extension in _REFUSED_EXTENSIONS + _ARCHIVE_EXTENSIONS:
        raise refusal(file, extension[1:])
    start = file.start(512)
    for signature, name in _REFUSED_SIGNATURES.items():
        if start.startswith(signature):
            raise refusal(file, name)
    if start[257:].startswith((b"ustar\0", b"ustar  \0")):
        raise refusal(file, "tar")
    # In `part.parquet.gzip` the codec is that of the pages inside.
    if start.startswith((b"PAR1", b"ORC")):
        return None, extension
    for signature, name in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return name, extension
    if codec and b"\n" in start and start.isascii() and b"\0" not in start:
        ending = os.path.splitext(file.name)[1]
        raise DataError(
            f"Cannot read {file.name}: it is plain text, although its name ends in {ending}.",
            f"A download may have unpacked it. Remove {ending} from its name.",
        )
    return codec, extension


def refusal(file: SourceFile, packing: str) -> DataError:
    return DataError(
        f"{file.name} is packed as {packing}, which Footfall does not read.",
        "Unpack it, or pack it as a .zip file, gz, bz2, xz, zst, or Hadoop's deflate or snappy.",
    )


def open_uncompressed(file: SourceFile, codec: str | None) -> Any:
    """A binary stream. It raises `OSError` where the file is damaged or cut off."""
    if codec == "snappy":
        return stream_of(_hadoop_snappy_chunks(file.open(), file.size))
    raw = file.open().get_stream(0, file.size)  # As it was listed, although it may have grown.
    if codec in _DECOMPRESSORS:
        return stream_of(_chunks_of_streams(raw, _DECOMPRESSORS[codec]))
    # Arrow's codec of that name reads zlib streams too.
    return pa.CompressedInputStream(raw, "gzip" if codec == "zlib" else codec) if codec else raw


def chunks_between(stream: Any, start: int, end: int) -> Iterator[bytes]:
    """Of a stream that has just been opened, which it then closes."""
    with stream:
        at = stream.seek(start) if start and stream.seekable() else 0
        while chunk := stream.read(min(_CHUNK_BYTES, (start if at < start else end) - at)):
            if (at := at + len(chunk)) > start:
                yield chunk


def stream_of(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_ChunkStream(chunks))


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


def _chunks_of_streams(raw: pa.NativeFile, decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """`lzma.open` would end in silence at padding, or at a later stream that is damaged."""
    with raw:
        data = raw.read(_STEP_BYTES)
        while data:
            if len(data) < _HEADER_BYTES:  # ISA-L may fail on a header that it gets in parts.
                data += raw.read(_STEP_BYTES)
            stream = decompressor()
            while not stream.eof:
                if stream.needs_input and not (data := data or raw.read(_STEP_BYTES)):
                    raise OSError("It is cut off")
                try:
                    yield stream.decompress(data, _CHUNK_BYTES)
                except (lzma.LZMAError, igzip_lib.IsalError) as error:  # type: ignore[misc]
                    raise OSError(f"It is damaged ({error})") from error
                data = b""
            data = stream.unused_data.lstrip(b"\0")
            while not data and (more := raw.read(_STEP_BYTES)):
                data = more.lstrip(b"\0")


def _hadoop_snappy_chunks(raw: pa.NativeFile, file_size: int) -> Iterator[bytes]:
    """A block is its uncompressed length, then chunks that each follow their compressed length."""

    def exactly(size: int) -> bytes:
        data = raw.read(size) if size <= _LARGEST_SNAPPY_BLOCK else b""
        if len(data) < size:
            raise OSError("It is cut off, or is not in Hadoop's Snappy format")
        return data

    with raw:
        while raw.tell() < file_size:
            remaining = int.from_bytes(exactly(4))
            while remaining:
                chunk = exactly(int.from_bytes(exactly(4)))
                size = _leading_varint(chunk)
                if not 0 < size <= min(remaining, _LARGEST_SNAPPY_BLOCK):
                    raise OSError("It is damaged, or is not in Hadoop's Snappy format")
                remaining -= size
                yield pa.decompress(chunk, size, "snappy", asbytes=True)


def _leading_varint(chunk: bytes) -> int:
    value = 0
    for place, byte in enumerate(chunk[:5]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            break
    return value
