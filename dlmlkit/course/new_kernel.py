"""An IPython extension for the lab's kernels: explain the NameError of a cell run too soon.

It is loaded before a lesson's first cell, so it imports nothing slow.
"""

from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.display import Markdown, display

from .screen import WARNING, attended

_HOW = "With this cell selected, choose **Run > Run All Above Selected Cell**, then run it again."


def load_ipython_extension(shell: InteractiveShell) -> None:
    is_new = True

    def after(result: ExecutionResult) -> None:
        nonlocal is_new
        error = result.error_in_exec
        if type(error) is NameError and error.name and attended():
            display(Markdown(_advice(error.name, is_new)))
        is_new = is_new and not result.success

    shell.events.register("post_run_cell", after)


def _advice(name: str, is_new: bool) -> str:
    if is_new:
        return (
            f"{WARNING} **Run the cells above first.** Python has just started, so it does not "
            f"know `{name}` yet, whatever outputs the notebook shows. {_HOW}"
        )
    return (
        f"{WARNING} Python does not know `{name}`. If it is spelt rightly, a cell above has "
        f"probably not been run. {_HOW}"
    )
