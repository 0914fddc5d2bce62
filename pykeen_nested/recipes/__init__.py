"""Recipes: PyKEEN config files, with overrides for some models and sizes of graph."""

import pykeen.pipeline  # noqa: F401

from pykeen_nested.recipes.settings import RECIPE_FOLDER, load_dataset, pipeline, recipe_settings

__all__ = ["RECIPE_FOLDER", "load_dataset", "pipeline", "recipe_settings"]
