"""Real takes with simulated sensor faults: the figures of docs/figures.md under "Faulty sensors".

Usage: python -m tests.benchmarks.sensors
"""

import numpy as np

import edge
from tests.benchmarks import datasets
from tests.sensor_faults import add_drifting_heading, freeze_channels, scale_takes

FLEX, GYROSCOPE, ACCELEROMETERS = slice(0, 5), slice(9, 12), slice(12, 21)


def print_row(name, model, takes):
    results = [model.recognize(take.frames) for take in takes]
    is_said = np.array([bool(result.text) for result in results])
    is_right = np.array([result.best == take.label for result, take in zip(results, takes, strict=True)])
    has_fault = [bool(result.fault) for result in results]
    masks = is_right, is_said & is_right, is_said & ~is_right, has_fault
    print(f"| {name} | {' | '.join(f'{100 * np.mean(mask):.1f}' for mask in masks)} |", flush=True)


def freeze_random_finger(takes):
    """In each take one flex sensor stays at what it read in another."""
    random = np.random.default_rng(0)
    for take in takes:
        finger, other = random.integers(FLEX.stop), takes[random.integers(len(takes))]
        yield edge.Take(freeze_channels(take.frames, finger, other.frames.values[0, finger]), take.label)


def select_held_letters(takes):
    return [take for take in takes if len(take.label) == 1 and take.label not in "jz"]


def main():
    fold = datasets.folds("glove-asl")[0]
    model = edge.train(fold.train)
    print("| Test takes | Top guess right | Said rightly | Said wrongly | Fault named |\n|---|---|---|---|---|")
    print_row("As recorded", model, fold.test)
    print_row("One flex sensor stuck", model, list(freeze_random_finger(fold.test)))
    print_row("Accelerometers in g", model, scale_takes(fold.test, ACCELEROMETERS, 1 / 9.80665))
    print_row("Gyroscope times 57.3", model, scale_takes(fold.test, GYROSCOPE, 180 / np.pi))
    print_row("Flex sensors times 4", model, scale_takes(fold.test, FLEX, 4))

    training = select_held_letters([take for take in fold.train if take.signer == fold.train[0].signer])
    test = select_held_letters(fold.test)
    print_row("Held letters, one training signer", edge.train(training), test)
    print_row("With a drifting heading", edge.train(add_drifting_heading(training, 2)), add_drifting_heading(test, 2))


if __name__ == "__main__":
    main()
