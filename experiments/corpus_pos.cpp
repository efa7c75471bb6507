// The Indonesian description-corpus study: each part of speech's share of the words.
//
//     ./run corpus_pos --data DIR
//     ./run corpus_pos --data DIR --tagged a.conllu --tagged b.conllu    (tagged by another tool)
#include <vtx/analysis/parts_of_speech.hpp>
#include <vtx/report/corpus_study.hpp>

using namespace vtx;

int main(int argc, char** argv) {
  CorpusStudy study("corpus_pos", "Parts of speech, in per cent of the words");
  std::vector<Path> tagged;
  study.command_line.option("tagged", tagged, "Count this CoNLL-U file instead of tagging; may be repeated");
  return study.run(argc, argv, [&] {
    std::vector<std::string> names;
    std::vector<TagShares> shares;
    const auto add = [&](std::string name, std::span<const TaggedSentence> sentences) {
      names.push_back(std::move(name));
      shares.push_back(tag_shares(sentences));
    };
    for (const Path& file : tagged) add(file.string(), read_conllu(study.input(file)));
    if (tagged.empty()) {
      const auto treebank = read_conllu(study.input(study.files.treebank), Clitics::attached);
      const Tagger tagger = Tagger::train(treebank, {.seed = study.seed});
      add("Treebank, its own tags", treebank);
      for (const auto& [name, file] : {std::pair{"Machine translation", study.files.machine},
                                       {"Post-edit", study.files.edited},
                                       {"Direct", study.files.direct}}) {
        if (!file.empty()) add(name, tag_captions(study.captions(file), tagger));
      }
    }
    for (const std::string& tag : merge_rare_tags(shares, 2)) study.columns.push_back({tag, tag, 1});
    for (std::size_t row = 0; row < names.size(); ++row) study.add_row(names[row], to_json(shares[row]));
    study.add_note("Punctuation is not counted. Tags under 2% in every row are merged into others.");
  });
}
