from cil_lightning.cli.commands.analyse import main

if __name__ == "__main__":
    main()
