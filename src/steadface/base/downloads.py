"""The two things that steadface downloads: LFW and the face detector."""

import hashlib
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from filelock import FileLock

from steadface.base import progress, storage
from steadface.base.digests import file_digest
from steadface.base.errors import InputError, SteadfaceError

MAX_BYTES = 2_000_000_000  # Of a download, and of what it unpacks to. LFW needs a tenth.
MAX_MEMBERS = 200_000
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Remote:
    name: str
    address: str
    sha256: str


_FIGSHARE = "https://ndownloader.figshare.com/files/"
LFW_ARCHIVE = Remote(
    "lfw.tgz",
    _FIGSHARE + "5976018",
    "055f7d9c632d7370e6fb4afc7468d40f970c34a80d4c6f50ffec63f5a8d536c0",
)
LFW_LISTS = (
    Remote(
        "pairs.txt",
        _FIGSHARE + "5976006",
        "ea42330c62c92989f9d7c03237ed5d591365e89b3e649747777b70e692dc1592",
    ),
    Remote(
        "pairsDevTrain.txt",
        _FIGSHARE + "5976012",
        "1d454dada7dfeca0e7eab6f65dc4e97a6312d44cf142207be28d688be92aabfa",
    ),
    Remote(
        "pairsDevTest.txt",
        _FIGSHARE + "5976009",
        "7cb06600ea8b2814ac26e946201cdb304296262aad67d046a16a7ec85d0ff87c",
    ),
)
DETECTOR = Remote(
    "yunet_n_640_640.onnx",
    "https://raw.githubusercontent.com/ShiqiYu/libfacedetection.train/"
    "0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_640_640.onnx",
    "25a606a145a5b6d7271ae138fbd00eba91dad8b83222ae3f2c7ecd0f4a7b0e31",
)


def lfw_folder() -> Path:
    """Where the fetched copy of LFW lies. The folder is whole or absent."""
    return storage.home() / "downloads" / "lfw"


def fetch_lfw() -> Path:
    """Download and unpack LFW and its pair lists, unless that is done."""
    target = lfw_folder()
    if target.is_dir():
        return target
    with _staging(target) as staging:
        if not target.is_dir():  # Another process may have finished while we waited.
            advice = "or give the folder of a copy in place of `lfw`"
            lists = [_download(remote, staging, advice) for remote in LFW_LISTS]
            _unpack(_download(LFW_ARCHIVE, staging, advice), staging / "unpacked")
            whole = staging / "unpacked" / "lfw"
            for path in lists:
                path.replace(whole / path.name)
            whole.replace(target)
    return target


def fetch_detector() -> Path:
    """Download the face detector, unless a sound copy is there."""
    target = storage.home() / "downloads" / DETECTOR.name
    if not (target.is_file() and file_digest(target) == DETECTOR.sha256):
        with _staging(target) as staging:
            advice = "or copy the file here and name it in STEADFACE_DETECTOR"
            _download(DETECTOR, staging, advice).replace(target)
    return target


@contextmanager
def _staging(target: Path) -> Iterator[Path]:
    """An empty folder beside ``target``, for one process at a time."""
    try:
        parent = storage.make_folder(target.parent)
    except InputError as error:
        raise InputError(f"{error}; STEADFACE_HOME moves downloads") from error
    staging = parent / f".partial-{target.name}"
    with FileLock(parent / f".{target.name}.lock"):
        shutil.rmtree(staging, ignore_errors=True)  # What a killed run left.
        try:
            yield storage.make_folder(staging)
        except OSError as error:
            raise InputError(f"{target}: cannot write ({error.strerror})") from error
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _download(remote: Remote, folder: Path, advice: str) -> Path:
    import requests

    progress.note(f"Downloading {remote.name} from {remote.address}")
    path, hasher = folder / remote.name, hashlib.sha256()
    try:
        with requests.get(remote.address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0)) or None
            with path.open("wb") as file, progress.bar(remote.name, size) as advance:
                for chunk in response.iter_content(1 << 16):
                    hasher.update(chunk)
                    advance(file.write(chunk))
                    if file.tell() > MAX_BYTES:
                        raise InputError(f"{remote.address}: over the limit of {MAX_BYTES:,} bytes")
    except requests.RequestException as error:
        if isinstance(error, requests.HTTPError):
            cause = f"the server answered {response.status_code}"
        else:
            cause = "no connection, or it broke"
        raise SteadfaceError(
            f"cannot download {remote.address} ({cause}); try again, {advice}"
        ) from error
    if hasher.hexdigest() != remote.sha256:
        raise SteadfaceError(
            f"{remote.address}: the download has SHA-256 {hasher.hexdigest()}, "
            f"not {remote.sha256}, and was deleted; try again, {advice}"
        )
    return path


def _unpack(archive: Path, folder: Path) -> None:
    """Write plain files inside ``folder`` and nothing else: no link, device or permission."""
    progress.note(f"Unpacking {archive.name}")
    unpacked_bytes = 0
    try:
        with tarfile.open(archive) as members:
            for count, member in enumerate(members, 1):
                unpacked_bytes += member.size
                if count > MAX_MEMBERS or unpacked_bytes > MAX_BYTES:
                    raise InputError(
                        f"{archive.name}: unpacks to more than the limit of "
                        f"{MAX_MEMBERS:,} files or {MAX_BYTES:,} bytes"
                    )
                name = PureWindowsPath(member.name)  # Knows both separators, and drives.
                if name.anchor or ".." in name.parts or not (member.isfile() or member.isdir()):
                    raise InputError(f"{archive.name}: {member.name} is no file inside the archive")
                if source := members.extractfile(member):
                    path = folder.joinpath(*name.parts)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        shutil.copyfileobj(source, file)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f"{archive.name}: damaged archive") from error
