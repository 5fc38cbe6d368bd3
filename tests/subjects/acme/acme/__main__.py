from acme.cli import main

main()
