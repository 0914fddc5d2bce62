import re

project = "pykeen-nested"
extensions = ["sphinx.ext.autodoc", "myst_parser"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autoclass_content = "both"
myst_heading_anchors = 2


def drop_docdata(app, what, name, obj, options, lines):
    """PyKEEN reads the YAML that ends some docstrings. It is not prose."""
    lines[:] = re.sub(r"(?ms)^---$.*?(?:\n\n|\Z)", "", "\n".join(lines)).split("\n")


def setup(app):
    app.connect("autodoc-process-docstring", drop_docdata)
