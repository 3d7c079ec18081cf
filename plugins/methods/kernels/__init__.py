"""The arithmetic behind the methods, each module named after its mathematics.

numba and TensorFlow are slow to import, so a method writes `from . import kernels` and the module behind
`kernels.nmf` loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
