from tsbench.cli.main import main

main(prog_name="tsbench")
