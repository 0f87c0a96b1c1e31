"""The ensemble tf.Module, conversion, compression, verification and evaluation."""

from slr_tf.export.conversion import Export, convert
from slr_tf.export.evaluation import Evaluation, evaluate
from slr_tf.export.module import EnsembleModule

__all__ = ["EnsembleModule", "Evaluation", "Export", "convert", "evaluate"]
