from cil_lightning.cli.commands.classes import main

if __name__ == "__main__":
    main()
