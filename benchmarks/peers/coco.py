"""Scores two files of `<id> <caption>` lines with pycocoevalcap, which needs Java.

Prints one JSON line: the scores under `vtx score`'s keys, and the seconds from reading to the last score.
"""

import argparse
import contextlib
import json
import sys
import time
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor.meteor import Meteor
from pycocoevalcap.rouge.rouge import Rouge
from pycocoevalcap.tokenizer.ptbtokenizer import PTBTokenizer

Captions = dict[str, list[str]]


def read_captions(path: Path) -> Captions:
    captions: Captions = {}
    for line in path.read_text(encoding="utf-8-sig").split("\n"):
        if fields := line.split(maxsplit=1):
            captions.setdefault(fields[0], []).append("".join(fields[1:]).strip())
    return captions


def tokenize(captions: Captions, clips: list[str]) -> Captions:
    return PTBTokenizer().tokenize({clip: [{"caption": text} for text in captions[clip]] for clip in clips})


def coco_scores(references: Captions, hypotheses: Captions) -> dict[str, float]:
    meteor = Meteor()  # loads its paraphrases in another process while the rest is computed
    pair = tokenize(references, list(hypotheses)), tokenize(hypotheses, list(hypotheses))
    scores = {f"bleu{order}": value for order, value in enumerate(Bleu(4).compute_score(*pair, 0)[0], 1)}
    for key, metric in {"rouge_l": Rouge(), "cider_d": Cider(), "meteor_en": meteor}.items():
        scores[key] = float(metric.compute_score(*pair)[0])
    return scores


def ter(references: Captions, hypotheses: Captions) -> float:
    from sacrebleu.metrics import TER

    most = max(len(references[clip]) for clip in hypotheses)
    padded = [[*references[clip], *[None] * (most - len(references[clip]))] for clip in hypotheses]
    streams = list(zip(*padded, strict=True))
    return TER().corpus_score([texts[0] for texts in hypotheses.values()], streams).score / 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("references", type=Path)
    parser.add_argument("hypotheses", type=Path)
    parser.add_argument("--ter", action="store_true", help="add sacreBLEU's TER, which is not timed")
    options = parser.parse_args()

    start = time.perf_counter()
    references, hypotheses = read_captions(options.references), read_captions(options.hypotheses)
    with contextlib.redirect_stdout(sys.stderr):
        result = coco_scores(references, hypotheses)
    result["seconds"] = time.perf_counter() - start
    if options.ter:
        result["ter"] = ter(references, hypotheses)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
