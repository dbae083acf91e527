"""What MkDocs adds to the Markdown of docs/ when it builds the site. mkdocs.yml names this file."""

import html
import inspect
import posixpath
import re
from itertools import groupby, takewhile
from pathlib import Path

import griffe
import typer
from mkdocs.structure.files import File

import steadface
from steadface.cli._app import COMMANDS_BY_JOB, RATES, build_app
from steadface.representations.cortex.ht.model import HT
from steadface.representations.cortex.v1.model import V1Like
from steadface.stimuli.rendering.picture import Rendering

ROOT = Path(__file__).parents[1]
LINK = re.compile(r'(?:(?<=\]\()|(?<=<img src="))(?!https?:)[^)"#\s]+')

# The files outside docs/ that the manual links to. Each becomes a page under project/.
PROJECT_FILES = [
    "*.md",
    "CITATION.cff",
    "benchmarks/*.py",
    "examples/**/*.py",
    "src/**/CREDITS.md",
    "tools/*.py",
]


def page_of(path):
    """The site's page for a path in the repository."""
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"project/{path.removesuffix('.md').replace('README', 'overview')}.md"


def on_files(files, config):
    for pattern in PROJECT_FILES:
        for file in ROOT.glob(pattern):
            path, text = file.relative_to(ROOT).as_posix(), file.read_text("utf-8")
            if file.suffix != ".md":
                language = "python" if file.suffix == ".py" else "yaml"
                heading = f"---\nsearch: {{exclude: true}}\n---\n# `{path}`"
                text = f"{heading}\n\n````{language}\n{text}````\n"
            page = File.generated(config, page_of(path), content=text)
            page.path_in_repository = path
            files.append(page)
    return files


def on_page_markdown(markdown, page, **_):
    """Fill the generated pages, and turn links within the repository into links within the site."""
    source = getattr(page.file, "path_in_repository", f"docs/{page.file.src_uri}")
    if not source.endswith(".md"):
        return markdown

    def within_site(link):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        return posixpath.relpath(page_of(target), posixpath.dirname(page.file.src_uri) or ".")

    for marker, generate in GENERATED.items():
        if marker in markdown:
            markdown = markdown.partition(marker)[0] + "\n\n".join(generate())
    return LINK.sub(within_site, markdown)


def on_page_content(content, **_):
    """Docstrings refer to one another with Sphinx's roles, such as :func:`steadface.load`."""
    role = r":(?:func|class|meth|attr|mod):<code>~?(.*?)</code>"
    return re.sub(role, r'<autoref identifier="\1" optional><code>\1</code></autoref>', content)


class SharedDescriptions(griffe.Extension):
    """Keeps ``jobs, device`` as one entry. Griffe repeats it, with the first name's default."""

    def on_object(self, *, obj, **_):
        for section in obj.docstring.parsed if obj.docstring else ():
            if section.kind.value in ("parameters", "attributes"):
                groups = groupby(section.value, lambda entry: entry.description or entry.name)
                section.value = [self.merged(*entries) for _, entries in groups]

    @staticmethod
    def merged(first, *others):
        if others:
            first.name = ", ".join(entry.name for entry in (first, *others))
            first.annotation = first.value = None
        return first


def as_markdown(help_text):
    """Help is plain text, in which only backquotes mark anything."""
    parts = " ".join(help_text.split()).split("`")
    for n in range(0, len(parts), 2):
        plain = re.sub(r"([*_\[\]\\])", r"\\\1", html.escape(parts[n], quote=False))
        parts[n] = re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", plain)
    return "`".join(parts)


def commands():
    group = typer.main.get_command(build_app())
    top = group.make_context("steadface", [], resilient_parsing=True)
    yield as_markdown(RATES)
    for job, names in COMMANDS_BY_JOB.items():
        yield f"## {job}"
        for name in names:
            command = group.commands[name]
            context = command.make_context(name, [], parent=top, resilient_parsing=True)
            yield f"### {name}"
            yield from map(as_markdown, command.help.split("\n\n"))
            usage = re.sub("[{}]", "", " ".join(command.collect_usage_pieces(context)))
            yield f"```text\nsteadface {name} {usage}\n```"
            for flag, meaning in filter(None, (p.get_help_record(context) for p in command.params)):
                yield f"`{flag.partition(' <')[0]}`\n:   {as_markdown(meaning)}"
            yield f"In Python, this is [`steadface.{name}`](python.md#steadface.{name})."


def kind_of(thing):
    if not inspect.isclass(thing):
        return "Functions"
    if issubclass(thing, Exception):
        return "Errors"
    return "Results" if issubclass(thing, steadface.Result) else "Classes"


def public_members(kind):
    """The members with a full docstring, unless a public base class shows them. Others are ours."""
    own = takewhile(lambda base: base is kind or base.__name__ not in steadface.__all__, kind.mro())
    return [
        name
        for base in own
        for name, member in vars(base).items()
        if base.__module__.startswith("steadface.")
        and not name.startswith(("_", "set_"))  # scikit-learn adds the second kind.
        and inspect.isroutine(getattr(member, "fget", member))
        and "----" in (member.__doc__ or "")
    ]


def entry(thing, path):
    """What mkdocstrings replaces with a docstring."""
    members = public_members(thing) if inspect.isclass(thing) else []
    return f"::: {path}\n    options: {{members: {members or False}, inherited_members: {members}}}"


def public_names():
    for kind in "Functions", "Classes", "Results", "Errors":
        yield f"## {kind}"
        for name in sorted(steadface.__all__):
            if kind_of(thing := getattr(steadface, name)) == kind:
                yield entry(thing, f"steadface.{name}")
    yield "## Returned objects"
    yield "`load` and `Head.render` return these. Their members are public, but not their names."
    for thing in HT, V1Like, Rendering:
        yield entry(thing, f"{thing.__module__}.{thing.__name__}")


# On the site, what the function yields replaces the marker and the rest of its page.
GENERATED = {"<!-- generated: commands -->": commands, "<!-- generated: python -->": public_names}
