"""The experiments of Li et al., arXiv 2407.17485, with the paper's figures beside ours."""

import tomllib
from importlib.resources import files

PUBLISHED = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
