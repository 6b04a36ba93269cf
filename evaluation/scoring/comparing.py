"""Differences between models, or between conditions, on the same items."""

from annotation.statistics.results.comparing import EMPTY_CONDITION as EMPTY_CONDITION
from annotation.statistics.results.comparing import NOTHING_SHARED as NOTHING_SHARED
from annotation.statistics.results.comparing import SIGNIFICANCE as SIGNIFICANCE
from annotation.statistics.results.comparing import Difference as Difference
from annotation.statistics.results.comparing import Figure as Figure
from annotation.statistics.results.comparing import as_measure as as_measure
from annotation.statistics.results.comparing import contrast as contrast
from annotation.statistics.results.comparing import holm as holm
from annotation.statistics.results.comparing import mean_of as mean_of
from annotation.statistics.results.comparing import mean_over as mean_over
from annotation.statistics.results.comparing import paired as paired
from annotation.statistics.results.comparing import pooled as pooled
