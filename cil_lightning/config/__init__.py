"""A run's typed settings, what each of them affects, and how a part is built from them."""
