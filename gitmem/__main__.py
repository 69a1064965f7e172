from gitmem.cli.launch import main

main()
