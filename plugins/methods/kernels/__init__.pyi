from . import cnn as cnn
from . import logistic as logistic
from . import nmf as nmf
from . import patterns as patterns
from . import poisson_cp as poisson_cp
from . import rbf_svm as rbf_svm
from . import rules as rules
from . import trees as trees
