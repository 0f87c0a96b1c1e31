"""Sphinx's settings for the reference. Build it with `sphinx-build docs/reference build/reference`."""

import slr_tf

# The package imports its public names on first use, and autodoc lists only those that are already there.
vars(slr_tf).update({name: getattr(slr_tf, name) for name in slr_tf.__all__})

project = "slr_tf"
release = slr_tf.__version__
extensions = ["sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinxcontrib.programoutput"]
# Docstrings mark code with single backticks, as the manual does.
default_role = "literal"
autodoc_default_options = {"members": True, "exclude-members": "model_config"}
# The constraints in pydantic's types would make the signatures unreadable.
autodoc_typehints = "none"
autodoc_member_order = "bysource"
# Otherwise every layer would repeat Keras's documentation.
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
html_theme = "nature"
