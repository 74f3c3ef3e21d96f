from merc.cli import run

run()
