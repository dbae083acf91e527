"""Finding the code in a page of the manual."""

import re
import shlex
import textwrap
from itertools import takewhile

BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def blocks(text, *languages):
    return [textwrap.dedent(code) for kind, code in BLOCK.findall(text) if kind in languages]


def commands_in(text):
    """The arguments of each steadface command in a page's scripts."""
    script = "\n".join(blocks(text, "sh", "bash", "console", "yaml")).replace("\\\n", " ")
    for line in re.findall(r"(?:^ *|[&|;$:] |\$\()steadface ([^)\n]*)", script, re.MULTILINE):
        words = shlex.split(line, comments=True)
        yield list(takewhile(lambda word: not re.match(r"[&|;]|2?>", word), words))
