"""Stretch an Inspect log of the job to a number of samples, as more epochs would.

python inspect_log.py LOG OUT SAMPLES
"""

from __future__ import annotations

import sys
import uuid
from itertools import cycle, islice

from inspect_ai.log import read_eval_log, write_eval_log


def main(source: str, output: str, samples: int) -> None:
    log = read_eval_log(source)
    tasks = {sample.id: sample for sample in log.samples or ()}
    log.samples = [
        sample.model_copy(update={"epoch": number // len(tasks) + 1, "uuid": uuid.uuid4().hex})
        for number, sample in enumerate(islice(cycle(tasks.values()), samples))
    ]
    log.eval.config.epochs = samples // len(tasks)
    write_eval_log(log, output)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
