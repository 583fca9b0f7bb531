"""What plugins share: the contract, the task and step that they see, memory, prototypes and classifiers."""
