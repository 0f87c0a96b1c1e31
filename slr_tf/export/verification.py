"""Comparing a converted model with the Keras models that it came from."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from slr_tf.core.errors import InputError
from slr_tf.core.landmarks import ALL_POINTS, FACE, HANDS, LEFT_HAND, MODEL_POINTS, NUM_POINTS, Clip, expand
from slr_tf.datasets.synthetic import sample_clips
from slr_tf.export.graph.quantise import MemberPrecision
from slr_tf.runs.ensemble import Member
from slr_tf.runtime.recognizer import pad_inputs
from slr_tf.tasks.glimpses import are_held_shapes
from slr_tf.tasks.task import Calibration, Logits

logger = logging.getLogger(__name__)

# The largest error in any logit, as a share of the largest logit (or of 1). Rounding stays well below these;
# an operator that is converted wrongly does not.
_TOLERANCE = {"float32": 2e-4, "float16": 0.03, "int8": 0.5, "static int8": 0.5}
_CALIBRATION_CLIPS = 64


@dataclass(frozen=True)
class Verdict:
    """How a converted model compares with Keras. `fault` says why it cannot be used, if it cannot."""

    fault: str | None
    score: float | None  # on validation clips, or else agreement with Keras on training clips; None with neither
    milliseconds: float
    agreement: float = 1.0  # the score with Keras's answers for the truth
    cpu_milliseconds: float = 0.0  # the mean, for the competition's limit; other programs' load does not count


class Verifier:
    """Checks converted models on the members' stored clips, and on probes: very short, long and incomplete clips."""

    def __init__(self, members: Sequence[Member], weights: Sequence[float], frames: int | None = None) -> None:
        self.task, self._frames = members[0].model.task, frames
        stored = {key: example for member in members for key, example in member.data_summary.sample.items()}
        held_out = [key for key in stored if not any(key in member.data_summary.seen for member in members)]
        chosen = [stored[key] for key in sorted(held_out or stored)]
        own = [example.values for example in chosen]
        probes = _probes(_all_points(own[0]) if chosen else sample_clips(1)[0])
        self._clips = [_cut(clip, frames) for clip in own + probes]
        self._members, self._weights = members, weights
        by_member = [list(member.model.clip_logits(self._clips)) for member in members]
        self._expected = self._weighted(by_member)

        expected = self._expected[: len(chosen)]
        self._truths = [example.truth for example in chosen]
        if len(members) > 1 and self.task.per_frame:
            self._check_alignment(zip((member.name for member in members), by_member, strict=True))
        self._answers = [str(self.task.from_logits(logits)) for logits in expected]
        if held_out:
            self.basis = f"{self.task.metric} on {len(chosen)} validation clips"
        else:
            self._truths = self._answers
            self.basis = f"agreement with Keras on {len(chosen)} training clips"
        if longer := sum(len(clip) > frames for clip in own if frames):
            logger.warning("%d of the runs' %d clips are longer than %d frames.", longer, len(chosen), frames)
        self.keras_score = self.task.score(expected, self._truths) if chosen else None

    def calibration_inputs(self) -> Iterator[np.ndarray]:
        """Some of the members' own clips, as the export takes them."""
        return map(self._to_inputs, self._clips[: min(len(self._truths), _CALIBRATION_CLIPS)])

    def check(self, content: bytes, precisions: Sequence[MemberPrecision]) -> Verdict:
        """Run a converted model, and compare it with Keras within the tolerance of its `precisions`."""
        run = Interpreter(model_content=content, num_threads=1).get_signature_runner()
        predictions, seconds, cpu_seconds = [], [], []
        for inputs in map(self._to_inputs, self._clips):
            start, cpu_start = time.perf_counter(), time.thread_time()
            predictions.append(self.task.from_outputs(run(inputs=inputs)))
            seconds.append(time.perf_counter() - start)
            cpu_seconds.append(time.thread_time() - cpu_start)
        errors = [_error(each.logits, expected) for each, expected in zip(predictions, self._expected, strict=True)]
        fault = None
        # Static int8 saturates on probes that are unlike the run's clips, so it is judged by its mean error.
        worst = np.mean(errors) if "static int8" in precisions else np.max(errors)
        if not (worst <= max(_TOLERANCE[each] for each in precisions) or worst <= self._rounding_noise):
            fault = f"its logits differ from Keras's by {worst:.2%} of their size"
        elif any(str(each) != str(self.task.from_logits(each.logits)) for each in predictions):
            fault = "its outputs do not follow from its logits"
        own = slice(len(self._truths) or None)  # leaves out the probes, unless there is nothing else
        milliseconds, cpu = 1000 * float(np.median(seconds[own])), 1000 * float(np.mean(cpu_seconds[own]))
        if not self._truths:
            return Verdict(fault, None, milliseconds, cpu_milliseconds=cpu)
        score = self.task.measure(predictions[own], self._truths)[self.task.metric]
        agreement = self.task.measure(predictions[own], self._answers)[self.task.metric]
        return Verdict(fault, score, milliseconds, agreement, cpu)

    def calibrate(self, content: bytes, calibration: Calibration) -> Calibration:
        """Add to `calibration` what the task can only measure by running the export."""
        run = Interpreter(model_content=content, num_threads=1).get_signature_runner()
        examples = zip(map(_all_points, self._clips), self._truths, strict=False)  # the probes have no label
        calibration = replace(calibration, held_shapes=are_held_shapes(map(len, self._clips[: len(self._truths)])))
        return self.task.refine_calibration(calibration, lambda clip: run(inputs=self._to_inputs(clip)), examples)

    def _to_inputs(self, clip: Clip) -> np.ndarray:
        return pad_inputs(self.task.to_inputs(_all_points(clip)), self._frames)

    @cached_property
    def _rounding_noise(self) -> float:
        """Ten times the change in Keras's own logits when the inputs change in their last bit.

        A deep network that has barely trained amplifies rounding a thousandfold, which is no fault of its export.
        """
        by_member = [each.model.clip_logits(np.nextafter(clip, 1) for clip in self._clips) for each in self._members]
        return min(10 * max(map(_error, self._weighted(by_member), self._expected)), _TOLERANCE["float16"])

    def _weighted(self, by_member: Sequence[Iterable[Logits]]) -> list[Logits]:
        return [np.tensordot(self._weights, rows, 1) for rows in zip(*by_member, strict=True)]

    def _check_alignment(self, by_member: Iterable[tuple[str, list[Logits]]]) -> None:
        """Refuse an ensemble that is worse than its best member: CTC models may put a letter in different frames."""
        if not (count := len(self._truths)):
            raise InputError("a fingerspelling ensemble must be scored against its members, so pass runs, not models")
        alone, best = max((self.task.score(rows[:count], self._truths), name) for name, rows in by_member)
        if (together := self.task.score(self._expected[:count], self._truths)) < alone:
            raise InputError(
                f"the ensemble validates at {together:.4f}, below {best} alone at {alone:.4f}; export that run"
            )


def _cut(clip: Clip, frames: int | None) -> Clip:
    clip = clip[:frames]
    # In an input that is full, an empty last frame would count as padding.
    return clip[:-1] if 1 < len(clip) == frames and np.isnan(clip[-1]).all() else clip


def _all_points(clip: Clip) -> Clip:
    return clip if clip.shape[1] == NUM_POINTS else expand(clip, MODEL_POINTS)


def _probes(clip: Clip) -> list[Clip]:
    def without(points: Sequence[int]) -> Clip:
        gapped = clip.copy()
        gapped[:, points] = np.nan
        return gapped

    stretched = [clip[np.linspace(0, len(clip) - 1, frames).astype(int)] for frames in (1, 500, 2, 97)]
    return [clip, *stretched, *map(without, (LEFT_HAND, HANDS, FACE, ALL_POINTS))]


def _error(found: Logits, expected: Logits) -> float:
    if found.shape != expected.shape:
        return np.inf
    return float(np.abs(found - expected).max() / max(np.abs(expected).max(), 1))
