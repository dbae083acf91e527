"""The lines of a list, however it was saved."""

import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from steadface.base.errors import InputError

MAX_BYTES = 100_000_000
MAX_LINE_LENGTH = 10_000
_SEPARATORS = re.compile(r'[\s,;|"]+')


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Each line that holds something and is no comment, with its number."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"{path}: over the limit of {MAX_BYTES:,} bytes for a list")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (CSV UTF-8)") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (CSV UTF-8)")
    lines = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise bad_line(path, number, f"at most {MAX_LINE_LENGTH:,} characters", line)
        if words(line) and not re.match(r"\s*(#(\s|#|$)|```)", line):
            lines.append((number, line))
    if not lines:
        raise InputError(f"{path}: the file is empty")
    return lines


def words(line: str) -> list[str]:
    """The fields of a line, for lists in which no field needs a separator kept."""
    return [word for word in _SEPARATORS.split(line) if word]


def is_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 19


def plain(cell: str) -> str:
    """In lower case, and with a number such as ``+1`` or ``1.0e0`` spelled ``1``."""
    with suppress(ValueError):
        return f"{float(cell):.15g}"
    return cell.lower()


def letters(heading: str) -> str:
    return re.sub(r"[^a-z]", "", heading.lower())


def bad_line(path: Path, number: int, expected: str, line: str) -> InputError:
    shown = line.strip() if len(line) <= 100 else line[:100] + "…"
    return InputError(f"{path}, line {number}: expected {expected}, not {shown!r}")


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, or in how their accents are encoded."""
    return composed(name).casefold()


def composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
