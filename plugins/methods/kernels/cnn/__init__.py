"""The convolutional network behind `tpm-cnn` and `deep-koa`, computed from the grid's non-empty rows.

`layers` says what the network is, `batches` finds the work that patients share, `passes` is the arithmetic,
`network` runs it a batch at a time, `memory` says what that takes, and `model` is the method.
Only fitting and scoring load Keras.
"""

from .layers import LEAK as LEAK
from .layers import Layers as Layers
from .model import GridModel as GridModel
from .model import Training as Training
