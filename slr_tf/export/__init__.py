"""The ensemble tf.Module, conversion, compression, verification and evaluation."""

from slr_tf.evaluation.result import Evaluation
from slr_tf.export.conversion import Export, convert
from slr_tf.export.evaluation import evaluate
from slr_tf.export.module import EnsembleModule

__all__ = ["EnsembleModule", "Evaluation", "Export", "convert", "evaluate"]
