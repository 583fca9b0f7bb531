"""Features of images, their class statistics, and how those follow a changing backbone."""
