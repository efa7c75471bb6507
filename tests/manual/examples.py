"""examples.py OUT PAGE...: writes the pages' C++ blocks as one unit, with a namespace for each page.

A block that defines no class is taken for statements. A struct with a `Model` must make a row.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What the examples take as given.
CONTEXT = """
#include <vtx/captioning.hpp>
#include <vtx/cluster/batch_share.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/retrieval.hpp>
using namespace vtx;
extern const Dataset dataset;
extern const std::vector<std::string> texts, hypotheses;
extern const CaptionLists captions_of_each_clip;
extern const ScoreMatrix scores;
extern const std::vector<std::int64_t> video_of_text, batch;
at::Tensor mean_loss(std::span<const std::int64_t>);
void use(const Clip&, const std::vector<std::string>&);
"""
INCLUDE = re.compile(r"^#include.*", re.M)


def examples(page: Path) -> Iterator[str]:
    text = page.read_text(encoding="utf-8")
    for block in re.finditer(r"^```cpp\n(.*?)^```", text, flags=re.M | re.S):
        line = text.count("\n", 0, block.start(1)) + 1
        code = f'#line {line} "{page}"\n{block[1]}'
        if not re.search(r"^(struct|class) ", code, flags=re.M):
            yield f"void at_line_{line}() {{\n{code}}}"
            continue
        yield code
        for name in re.findall(r"(?<!>\n)^struct (\w+).*\n  using Model", code, flags=re.M):
            yield f'Row row_of_{name}() {{ return row<{name}>(""); }}'


def main(out: Path, *pages: Path) -> None:
    code = "".join(
        "\n".join([f"namespace page_{number} {{", *examples(page), "}\n"])
        for number, page in enumerate(pages)
    )
    out.write_text("\n".join([CONTEXT, *INCLUDE.findall(code), INCLUDE.sub("", code)]), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
