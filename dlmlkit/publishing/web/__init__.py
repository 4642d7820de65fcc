"""The web edition. `site` builds it, and the rest is the Sphinx extension that it uses."""
