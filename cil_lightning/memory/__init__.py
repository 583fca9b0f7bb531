"""The images that a method keeps: exemplars of each class, or a reservoir."""
