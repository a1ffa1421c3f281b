from command_line import pathproof, project

__all__ = ["pathproof", "project"]
