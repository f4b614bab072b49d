from tubegraph.cli import main

main()
