"""Lesson 14's long run on Omniglot's 400 official one-shot queries, over several seeds.

Koch et al. report 92.0%. Run: python benchmarks/omniglot.py [--losses ArcFace Softmax] [--seeds 3]
"""

import argparse
import time
from functools import partial
from pathlib import Path

import jupytext
import pandas as pd
import torch

from dlmlkit import comparison, training
from dlmlkit.data import omniglot
from dlmlkit.lessons import one_shot

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--losses", nargs="+", choices=one_shot.LOSSES, default=["ArcFace"])
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument("--steps", type=int, default=one_shot.LONG_RUN)
parser.add_argument("--width", type=int, default=16, help="channels of the first convolution")
options = parser.parse_args()
if options.seeds < 2 or min(options.steps, options.width) < 1:
    parser.error("the seeds must be at least 2, and the steps and the width at least 1")

# The network is written once, on the lesson's page.
cells = jupytext.read(Path(one_shot.__file__).with_name("lesson.md")).cells
[source] = [cell.source for cell in cells if cell.metadata.get("name") == "network"]
exec(source, page := {"nn": torch.nn, "training": training})
network = partial(page["network"], options.width)

data = omniglot.real()
drawings, labels = data.everything
examples = one_shot.views_as_classes(one_shot.eight_views(drawings), labels)
views = one_shot.eight_views(data.test.drawings)

rows = {}
for name in options.losses:
    for seed in range(options.seeds):
        start, make_loss = time.process_time(), one_shot.LOSSES[name]
        run = one_shot.train(network, make_loss, examples, options.steps, seed)
        cost = {comparison.SECONDS: time.process_time() - start}
        each = torch.stack([run.embed(view) for view in views])
        for looks, embeddings in ("one view", each[0]), ("eight", one_shot.joined_views(each)):
            found = one_shot.scores(one_shot.likeness(data.test, embeddings)) | cost
            rows[f"{name}, {looks}", seed] = found
        print(name, f"seed {seed}: {comparison.describe(found)}", flush=True)

print(f"\nBy cosine, with 95% intervals over the seeds. Threads: {torch.get_num_threads()}.")
print(comparison.summary(pd.DataFrame(rows).T.droplevel(1), digits=1).to_string())
