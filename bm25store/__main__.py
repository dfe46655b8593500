from .cli import main

main(prog_name="bm25store")
