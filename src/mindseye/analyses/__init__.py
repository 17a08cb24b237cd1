"""What is done with a finished run: routing, rating, probing, VBP, and grading replies made elsewhere."""
