"""Check every specification under a folder, and print the diagnostics as CSV.

python examples/check_folder.py examples
"""

import csv
import sys
from pathlib import Path

import merc

diagnostics: list[merc.Diagnostic] = []
for path in sorted(Path(sys.argv[1]).rglob("*.mcrl2")):
    try:
        diagnostics += merc.load(path).warnings
    except merc.Error as error:
        diagnostics += error.diagnostics

table = csv.writer(sys.stdout, lineterminator="\n")
table.writerow(["file", "line", "column", "severity", "code", "message"])
table.writerows((d.file, d.line, d.column, d.severity, d.code, d.message) for d in diagnostics)
