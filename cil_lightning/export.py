from cil_lightning.cli.commands.export import main

if __name__ == "__main__":
    main()
