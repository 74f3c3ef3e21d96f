"""The system specification: the equations of the built-in and structured sorts."""
