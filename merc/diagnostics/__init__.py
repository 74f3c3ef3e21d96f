"""Places in a text, what is wrong there, and how that is worded."""
