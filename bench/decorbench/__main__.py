from decorbench.cli.main import main

main()
