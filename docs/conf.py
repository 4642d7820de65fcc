"""The web edition: README.md, notebooks/ and docs/. See CONTRIBUTING.md.

The sources stay plain Markdown, so that they also read well in a repository browser.
"""

project = html_title = "dlmlkit"
root_doc = "README"
include_patterns = [
    "*.md",
    "docs/**.md",
    "docs/api/*.rst",
    "notebooks/*.ipynb",
    "lessons/*/notes.md",
]
exclude_patterns = [".*", "build"]  # not even walked
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx.ext.viewcode",
    "dlmlkit.publishing.web.extension",
]

# Each page's lists of further pages, by caption. A pattern takes the pages not yet named.
contents = {
    "docs/teaching": {"": ["lessons/*/notes"]},
    "README": {
        "Lessons": ["notebooks/overview", "notebooks/*"],
        "Look up": [
            "docs/install",
            "docs/loss-sheet",
            "docs/glossary",
            "docs/commands",
            "docs/data",
        ],
        "Teach": ["docs/teaching", "docs/classroom"],
        "Results": ["docs/results", "docs/comparison", "docs/speed"],
        "The package": ["docs/library", "docs/*"],
        "API reference": ["docs/api/*"],
        "The project": ["CONTRIBUTING", "CHANGELOG"],
    },
}

myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 4

default_role = "literal"  # what backticks mean in a docstring
autodoc_default_options = {"members": True, "undoc-members": True, "show-inheritance": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = html_use_index = html_domain_indices = False
pygments_style, pygments_dark_style = "a11y-light", "github-dark"
