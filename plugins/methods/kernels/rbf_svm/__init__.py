"""Support vector machines with a Gaussian kernel, for several targets that share their patients."""

from .gaussian import expand as expand
from .gaussian import kernel as kernel
from .machine import Machine as Machine
from .machine import balanced_bounds as balanced_bounds
from .machine import fit_exact as fit_exact
from .machine import fit_nystroem as fit_nystroem
