"""An answer with its times."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Utterance:
    """A sign or a phrase, from `start` to `end` in seconds. `prediction` is what `Recognizer.predict` gave for it."""

    start: float
    end: float
    prediction: Any

    @property
    def answer(self) -> str:
        return str(self.prediction)

    @property
    def confidence(self) -> float:
        return self.prediction.probability

    def to_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 3), "end": round(self.end, 3)}
        return times | {"confidence": round(self.confidence, 6)} | self.prediction.to_json()
