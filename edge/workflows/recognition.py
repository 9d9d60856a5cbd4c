"""Recognizing recordings."""

from dataclasses import replace

from edge.recognizers.base import Recognition, Stream, joined
from edge.recordings.takes import Take
from edge.workflows.repertoire import Repertoire
from firmware_bridge.frames import Frames


def recognize_take(repertoire: Repertoire, take: Take, streamed: bool = False) -> Recognition:
    """Several models always share a recording through the live path. A photo never takes it: the surest answers."""
    is_photo = take.pictured and len(take.frames) == 1
    if (streamed or len(repertoire.models) > 1) and not is_photo:
        return recognize_streamed(repertoire.stream(), take.frames)
    answers = [model.recognize(take.frames) for model in repertoire.models.values()]
    return max(answers, key=lambda answer: (bool(answer.text), answer.confidence))


def recognize_streamed(stream: Stream, frames: Frames) -> Recognition:
    """Push `frames` one at a time. The result's `fault` is the last that the sensors had."""
    signs, fault = [], ""
    for index in range(len(frames)):
        signs += stream.push(frames[index : index + 1])
        fault = stream.health.fault_message or fault
    return replace(joined(signs + stream.flush()), fault=fault)
