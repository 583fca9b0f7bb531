from cil_lightning.cli.commands.report import main

if __name__ == "__main__":
    main()
