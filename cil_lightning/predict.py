from cil_lightning.cli.commands.predict import main

if __name__ == "__main__":
    main()
