"""The `dlmlkit` command. Imports wait until a command needs them, so that --help is instant."""

import sys
from collections.abc import Callable

import typer

from ..errors import CourseError, complain
from . import learning, publishing, recognition

app = typer.Typer(
    help="A hands-on course in deep metric learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[DIR] [JUPYTER OPTIONS]",
)(learning.lab)
_COMMANDS: list[Callable[..., None]] = [
    learning.copy,
    learning.progress,
    learning.prepare,
    learning.doctor,
    recognition.match,
    recognition.enrol,
    publishing.run,
    publishing.export,
    publishing.web,
    publishing.build,
]
for command in _COMMANDS:
    app.command()(command)
app.add_typer(recognition.group, name="recogniser")


def main() -> None:
    for stream in sys.stdout, sys.stderr:  # a Windows pipe cannot encode θ or a Japanese file name
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except (CourseError, OSError) as error:
        complain(error)
        sys.exit(1)
