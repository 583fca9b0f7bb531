"""Class-incremental learning on Lightning. `__init__.pyi` lists the public names."""

import lazy_loader

# Each name is imported on first use, so that a report never loads torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
