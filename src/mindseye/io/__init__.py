"""Files: tables, images, atomic writes, and text that stays text."""
