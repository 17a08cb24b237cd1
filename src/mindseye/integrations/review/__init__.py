"""The page on which a person checks and corrects a sheet of `predict`. It loads no model."""
