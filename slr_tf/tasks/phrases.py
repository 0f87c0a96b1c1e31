"""Fingerspelling: a string of characters per clip."""

import json
import logging
import unicodedata
from collections.abc import Collection
from pathlib import Path

from slr_tf.core.landmarks import MODEL_POINTS, column_names
from slr_tf.core.text import find_twins, plain
from slr_tf.tasks.sequences import Sequences

logger = logging.getLogger(__name__)


class Phrases(Sequences):
    name = "phrases"
    description = "fingerspelling"
    unit = "character"
    column = "phrase"
    label_map = "character_to_prediction_index.json"
    supplemental_index = "supplemental_metadata.csv"
    keeps_spaces = True
    separator = ""
    default_recipe = "speller"

    @staticmethod
    def units(text: str) -> list[str]:
        return list(text)

    @staticmethod
    def spell(text: str, mapped: Collection[str] = ()) -> str:
        """Accents are joined to their letters, unless the map has them apart."""
        joined = plain(text)
        forms = () if text.isascii() else (joined, unicodedata.normalize("NFD", joined), text)
        return next((form for form in forms if set(form) <= set(mapped)), joined)

    def check_labels(self, used: set[str], folder: Path, has_map: bool) -> None:
        if twins := find_twins(self.labels, str.casefold):
            logger.warning("%s: capitals and small letters, such as %r and %r, are learned apart.", folder, *twins)

    def submission_files(self) -> dict[str, str]:
        return {"inference_args.json": json.dumps({"selected_columns": column_names(MODEL_POINTS)})}
