"""From files to tasks of images, and their augmentation."""
