"""Writing a file whole or not at all, and naming the cause when reading one fails."""

import os
import secrets
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import AmcdefError, ArgumentError, FileError

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Refuse before long work what would only fail after it."""
    target = Path(path)
    if target.exists() and not target.is_file():
        raise FileError(f"cannot write {path}: it exists and is not a regular file")
    if not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise FileError(f"cannot write {path}: {target.parent} is not a writable folder")


def check_replaceable(path: PathLike, kind: str) -> None:
    """A command's output may replace a model or a data set only with another of its kind."""
    check_writable(path)
    if Path(path).exists() and Path(path).stat().st_size:
        member = {"model": "manifest.json", "data set": "format_version.npy"}[kind]
        if not (zipfile.is_zipfile(path) and zipfile.Path(path, member).exists()):
            raise ArgumentError(f"{path} is the output, and is not a {kind}: that would destroy it")


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """A file that replaces `path` only once it is complete and on disk."""
    check_writable(path)
    target = Path(path).resolve()
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with open(partial, "xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def unpacked_size(archive: zipfile.ZipFile) -> int:
    """The bytes that its members claim. Other compression could unpack to any size at once."""
    members, bounded = archive.infolist(), (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if any(member.compress_type not in bounded for member in members):
        raise FileError("its members must be stored or deflated")
    return sum(member.file_size for member in members)


@contextmanager
def reading(path: PathLike, kind: str) -> Iterator[BinaryIO]:
    """Open `path`, and report whatever its parser raises as one `FileError`."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise FileError(f"cannot read the {kind} {path}: {error.strerror}") from error
    with file:
        try:
            yield file
        except AmcdefError as error:
            raise FileError(f"{path}: {error}") from error
        except Exception as error:  # parsers raise nearly every type on damaged bytes
            raise FileError(f"{path} is damaged or is not a {kind}: {error}") from error
