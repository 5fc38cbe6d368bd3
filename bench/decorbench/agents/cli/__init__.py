"""Agent CLIs, unmodified, inside the sandbox. Each is described by a recipe."""

from decorbench.agents.cli.agent import cli_agent
from decorbench.agents.cli.recipe import find_recipes

__all__ = ["cli_agent", "find_recipes"]
