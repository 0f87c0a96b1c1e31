"""Continuous signing: a sentence of glosses per clip."""

import logging
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from slr_tf.core.errors import InputError
from slr_tf.core.text import find_twins, loosely
from slr_tf.tasks.sequences import PhrasePrediction, Sequences

logger = logging.getLogger(__name__)

# A phrase book, in which "how are you" and "nice to meet you" are signs, has fewer entries that share their words.
_MANY_SENTENCES = 30


class Glosses(Sequences):
    name = column = "glosses"
    description = "sentences"
    unit = "word"
    column_aliases = ("gloss_sequence",)
    label_map = "gloss_to_prediction_index.json"
    separator = " "
    default_recipe = "sentencer"

    @staticmethod
    def units(text: str) -> list[str]:
        return text.split()

    def check_labels(self, used: set[str], folder: Path, has_map: bool) -> None:
        if twins := find_twins(self.labels, loosely):
            logger.warning("%s: %r and %r differ only by case or a full stop, and are learned apart.", folder, *twins)

    def measure(self, predictions: Iterable[PhrasePrediction], truths: Sequence[str]) -> dict[str, float]:
        metrics = super().measure(predictions, truths)
        return {"wer": 1 - metrics[self.metric], **metrics}


def check_not_sentences(signs: Collection[str], folder: Path, label_map: str, has_map: bool) -> None:
    """Warn of names of isolated signs that read like sentences, and refuse those that can hardly be anything else."""
    sentences = sorted(sign.split() for sign in signs if " " in sign)
    words = [word for sentence in sentences for word in sentence]
    shares_words, are_long = len(words) >= 2 * len(set(words)), len(words) >= 2.5 * len(sentences)
    if len(sentences) <= len(signs) / 2 or not (shares_words or are_long):
        return
    longest = max(sentences, key=len)
    cause = (
        f"{folder}: labels such as {' '.join(longest)!r} look like sentences, and each would be "
        f"learned as one sign. To learn their words, list them in an index, in a column named {Glosses.column}"
    )
    if shares_words and len(sentences) >= _MANY_SENTENCES and not has_map:
        raise InputError(f"{cause}. If each is one sign, list them in {label_map}")
    logger.warning("%s.", cause)
