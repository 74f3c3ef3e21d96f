"""The registry of diagnostics: every stable code, and its wording. docs/diagnostics.md explains each."""

from merc.diagnostics.messages import checking, evaluating, files, linearising, simulating, statespaces, verifying

_TOPICS = (files, checking, linearising, evaluating, statespaces, verifying, simulating)
ERRORS = {code: wording for topic in _TOPICS for code, wording in topic.ERRORS.items()}
WARNINGS = {code: wording for topic in _TOPICS for code, wording in topic.WARNINGS.items()}
