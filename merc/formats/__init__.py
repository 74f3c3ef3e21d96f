"""Reading and writing what merc stores."""
