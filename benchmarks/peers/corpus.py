"""What `vtx corpus stats` and `compare` count, for files of `<id> <caption>` lines: corpus.py FILE...

Words are lower-cased and split at spaces, which is less work than vtx's PTB tokeniser does.
"""

import json
import sys
from collections import Counter


def describe(path: str) -> dict[str, object]:
    with open(path, encoding="utf-8-sig") as file:
        rows = [line.partition(" ") for line in file.read().splitlines() if line]
    texts = [row[2] for row in rows]
    words: list[str] = []
    lengths: Counter[int] = Counter()
    for text in texts:
        own = text.lower().split()
        words += own
        lengths[len(own)] += 1
    counts = Counter(words)
    return {
        "captions": len(texts),
        "distinct_captions": len(set(texts)),
        "clips": len({row[0] for row in rows}),
        "vocabulary": len(counts),
        "mean_length": len(words) / len(texts),
        "captions_by_length": lengths,
        "frequent_words": counts.most_common(20),
    }


if __name__ == "__main__":
    print(json.dumps([describe(path) for path in sys.argv[1:]]))
