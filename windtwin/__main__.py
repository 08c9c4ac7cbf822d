from windtwin.cli import main

main()
