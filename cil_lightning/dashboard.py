from cil_lightning.cli.commands.dashboard import main

if __name__ == "__main__":
    main()
