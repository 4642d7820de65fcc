"""The commands that name the animal in a photo, and that keep a recogniser."""

import gc
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import CourseError, PhotoError, complain
from ..system import settings

if TYPE_CHECKING:
    from ..recogniser import Answer, Recogniser


def _rate(far: float | None) -> float | None:
    if far is not None and not 0 < far < 1:
        raise typer.BadParameter("it is a share between 0 and 1, such as 0.05.")
    return far


File = Annotated[Path, typer.Argument(metavar="FILE")]
Paths = Annotated[list[str], typer.Argument(metavar="PATH...")]
AsJson = Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")]
Head = Annotated[str | None, typer.Option(metavar="dogs", help="Start from the dog head.")]
Far = Annotated[
    float | None, typer.Option(callback=_rate, help="The share of strangers that may get a name.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Write over an earlier result.")]
_NO_BREED = "This photo is like no known breed, so its ranking means little."

group = typer.Typer(help="Look after a recogniser's file.", no_args_is_help=True)


class _BadPhotos:
    """Names each photo that cannot be read. The others go on, and the status is 1 at the end."""

    seen = False

    def __call__(self, error: Exception) -> None:
        complain(error)
        self.seen = True

    def exit(self) -> None:
        if self.seen:
            raise typer.Exit(1)


def match(
    paths: Paths,
    as_json: AsJson = False,
    recogniser: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ask your own recogniser, from `enrol`.")
    ] = None,
    figure: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the answers as a picture.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a row a photo.")] = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="Rank only this many, in JSON too.")
    ] = None,
    far: Far = None,
) -> None:
    """Name the breed, or the enrolled animal, in each photo or folder of photos."""
    gc.set_threshold(200_000)  # importing torch would set off the collector again and again
    from .. import saved
    from ..data.files import photo_files
    from ..recogniser.answers import as_csv
    from ..system.storage import write_atomically

    bad, given = _BadPhotos(), list[tuple[str, Path]]()
    for text in paths:
        try:
            files = photo_files(text)
            given += [
                (str(file) if Path(text).expanduser().is_dir() else text, file) for file in files
            ]
        except CourseError as error:
            bad(error)
    photos = [file for _, file in given]
    csv = csv and saved.new_file(csv, [".csv"])
    if figure:
        from ..plots import answers as drawing

        drawing.check(figure, len(photos), drawing.MOST if recogniser else 1)
    if far and not recogniser:
        raise CourseError("--far is for a recogniser of your own. Give --recogniser too.")
    asked = _load(recogniser) if recogniser else _breed_ranker(photos, bad, bool(figure))
    answers = []
    if asked:
        if far:
            asked.far = far
        count = top or (None if as_json else 5)
        answers = asked.ask(photos, top=count, nearest=3 if recogniser else 0, on_error=bad)
    _print(answers, {file: text for text, file in given}, as_json, breeds=not recogniser)
    if csv and answers:
        write_atomically(csv, as_csv(answers))
    if figure and answers:
        _draw(asked, answers, figure)
    bad.exit()


def _breed_ranker(
    photos: list[Path], bad: Callable[[Exception], None], to_explain: bool
) -> "Recogniser | None":
    """None if no photo can be read, which spares a download."""
    from .. import data
    from ..recogniser.kept_breeds import breed_file

    if settings.dataset_choice() == "drawn":
        raise CourseError("Photos cannot be ranked against drawn breeds. Unset DLMLKIT_DATASET.")
    while photos:
        try:
            data.load_photo(photos[0], at_least=1)
            if not to_explain:
                return _load(breed_file())
            from ..breeds import BreedRanker

            return BreedRanker(data.real_pets())
        except PhotoError as error:
            bad(error)
            del photos[0]
    return None


def _print(answers: "list[Answer]", typed: dict[Path, str], as_json: bool, breeds: bool) -> None:
    rows = []
    for answer in answers:
        note = {"note": _NO_BREED} if breeds and answer.name is None else {}
        rows.append(answer.as_json() | {"photo": typed[Path(answer.source)]} | note)
        if not as_json and breeds:
            lines = [*note.values(), *(f"{c:6.3f}  {breed}" for breed, c in answer.ranking)]
            print(rows[-1]["photo"], *lines, sep="\n  ")
        elif not as_json:
            print(answer)
    if as_json:
        print(json.dumps(rows, indent=2))


def _draw(asked: "Recogniser | None", answers: "list[Answer]", path: Path) -> None:
    from .. import data, plots
    from ..breeds import BreedRanker

    if isinstance(asked, BreedRanker):
        plots.save_breed_figure(asked, data.load_photo(answers[0].source), path)
    else:
        plots.save_answer_figure(answers, path)


def enrol(
    file: File,
    paths: Paths,
    name: Annotated[str | None, typer.Option(help="Whose photos these are.")] = None,
    head: Head = None,
    far: Far = None,
) -> None:
    """Make or extend a recogniser from a folder of classes, a labels CSV, or photos of NAME."""
    gc.set_threshold(200_000)
    from ..recogniser import Recogniser

    recogniser, bad = Recogniser.open(file, head), _BadPhotos()
    before = recogniser.photo_count
    _note(*recogniser.enrol(paths, name, on_error=bad))
    if recogniser.classes:
        added = _counted(recogniser.photo_count - before, "new photo")
        _save(recogniser, file, far)
        print(f"Enrolled {added}.")
    bad.exit()


@group.command("list")
def list_(file: File, as_json: AsJson = False) -> None:
    """List the names, and how many photos each has."""
    recogniser = _load(file)
    photos = {name: recogniser.photos_of(name) for name in recogniser.classes}
    if as_json:
        rows = [{"name": n, "photos": [p and str(p) for p in own]} for n, own in photos.items()]
        print(json.dumps(rows, indent=2))
    else:
        print(*(f"{len(own):5}  {name}" for name, own in photos.items()), sep="\n")
        print(_summary(recogniser, file))


@group.command()
def rename(
    file: File,
    name: str,
    new_name: str,
    merge: Annotated[bool, typer.Option("--merge", help="Join it to an enrolled name.")] = False,
) -> None:
    """Give an animal another name."""
    recogniser = _load(file)
    recogniser.rename(name, new_name, merge=merge)
    _save(recogniser, file)


@group.command()
def remove(
    file: File,
    name: str,
    photos: Annotated[list[str] | None, typer.Argument(metavar="[PHOTO...]")] = None,
) -> None:
    """Forget a name, or only these photos of it."""
    recogniser = _load(file)
    recogniser.remove(name, photos or None)
    _save(recogniser, file)


@group.command()
def strangers(
    file: File,
    paths: Annotated[list[str] | None, typer.Argument(metavar="[PATH...]")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop the earlier ones.")] = False,
    far: Far = None,
) -> None:
    """Calibrate "unknown" on photos of animals that are not enrolled, or change its rate."""
    recogniser, bad = _load(file), _BadPhotos()
    if forget:
        recogniser.forget_strangers()
    recogniser.add_strangers(paths or [], on_error=bad)
    _save(recogniser, file, far)
    bad.exit()


@group.command()
def compare(file: File, first: str, second: str, as_json: AsJson = False, far: Far = None) -> None:
    """Say whether two photos show the same animal."""
    found = _load(file).compare(first, second, **({"far": far} if far else {}))
    print(json.dumps(found._asdict()) if as_json else found)


@group.command()
def train(
    file: File,
    path: Annotated[str, typer.Argument(help="A folder of classes, or a labels CSV.")],
    head: Head = None,
    upper_layers: Annotated[
        bool, typer.Option("--upper-layers", help="Train the backbone's top block too.")
    ] = False,
    seed: int = 0,
    replace: Replace = False,
) -> None:
    """Train on your own photos, keep that only if it helps, and report the test score."""
    from ..recogniser import Recogniser, sources

    if file.expanduser().exists() and not replace:  # said now, and not after the wait
        raise CourseError(f"{file} exists, so it was kept. Choose another name, or --replace it.")
    found = sources.read_labelled(path, at_least=2)
    _note(*found.notes)
    split = found.split()
    made = Recogniser.train(split.train, split.val, head=head, upper_layers=upper_layers, seed=seed)
    verdict = "clearly helped" if made.trained else "did not clearly help"
    print(f"Training {verdict} on {_counted(len(split.val), 'validation photo')}.")
    print(f"With {made.model.description}, on the test photos:\n{made.evaluate(split.test)}")
    made.enrol(found.photos)
    _save(made, file, replace=replace)


@group.command()
def test(
    file: File, path: Annotated[str, typer.Argument(help="A folder of classes, or a labels CSV.")]
) -> None:
    """Score it on new labelled photos. Names that are not enrolled count as strangers."""
    from ..recogniser import sources

    recogniser, found = _load(file), sources.read_labelled(path)
    _note(*sources.without_split_notes(found.notes))
    print(recogniser.evaluate(found.photos))


@group.command()
def export(
    file: File,
    out: Annotated[Path, typer.Argument(help="NAME.npz, NAME.jsonl or NAME.onnx")],
    replace: Replace = False,
) -> None:
    """Write the vectors with their names and paths, or the model as ONNX."""
    _load(file).export(out, replace=replace)
    print(f"Wrote {out}.")


def _load(file: Path) -> "Recogniser":
    gc.set_threshold(200_000)
    from ..recogniser import Recogniser

    return Recogniser.load(file)


def _save(
    recogniser: "Recogniser", file: Path, far: float | None = None, replace: bool = False
) -> None:
    if far:
        recogniser.far = far
    recogniser.save(file, replace=replace)
    print(_summary(recogniser, file))


def _summary(recogniser: "Recogniser", file: Path) -> str:
    names, photos = (
        _counted(len(recogniser.classes), "name"),
        _counted(recogniser.photo_count, "photo"),
    )
    text = f"{file} has {names} and {photos}, and uses {recogniser.model.description}."
    if recogniser.classes:
        text += f"\nThe threshold is {recogniser.threshold:.3f}"
        if len(recogniser.classes) == 1 and not recogniser.strangers:
            return f"{text}: a guess, until there is a second name or there are strangers."
        text += f", for a false-accept rate of {100 * recogniser.far:g}%"
        real = _counted(len(recogniser.strangers), "photo")
        text += f", with {real} of strangers." if recogniser.strangers else "."
    return text


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"


def _note(*notes: str) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
