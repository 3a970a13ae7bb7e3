from exarch.cli import run

run()
