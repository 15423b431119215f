from utc.cli import main

main()
