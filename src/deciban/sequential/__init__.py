"""Sequential tests: plan when to stop, watch the evidence, and estimate honestly afterwards."""

import lazy_loader

# Names load on first use: only watching a table needs the table reader, which is slow to import.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
