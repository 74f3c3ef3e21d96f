"""From checked processes to a linear process."""
