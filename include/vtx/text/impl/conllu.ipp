#include <algorithm>
#include <charconv>
#include <format>
#include <iterator>
#include <ranges>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/text/conllu.hpp>

namespace vtx {

VTX_INLINE std::vector<TaggedSentence> read_conllu(const Path& path, Clitics clitics) {
  const std::string text = read_text(path);
  std::vector<TaggedSentence> sentences;
  int previous = 0, attached_until = 0;
  std::string_view rest = text, attached_token;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = trim_blanks(take_line(rest));
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string_view> fields;
    for (const auto field : std::views::split(line, '\t') | std::views::take(4)) {
      fields.push_back(trim_blanks(std::string_view(field)));
    }
    int id = 0;
    const char* id_end = fields[0].data() + fields[0].size();
    const char* stop = std::from_chars(fields[0].data(), fields[0].data() + fields[0].size(), id).ptr;
    if (fields.size() < 4 || stop == fields[0].data() || fields[1].empty()) {
      throw Error("{}: expected CoNLL-U's ID, FORM, LEMMA and UPOS with tabs between, found \"{:.60}\"",
                  file_and_line(path, number), line);
    }
    if (stop != id_end) {  // a range of words, 3-4, or an empty node, 3.1
      if (*stop == '-' && clitics == Clitics::attached) {
        attached_token = fields[1];
        std::from_chars(stop + 1, id_end, attached_until);
      }
      continue;
    }
    if (id != 1 && (id != previous + 1)) {
      throw Error("{}: word {} follows word {}", file_and_line(path, number), id, previous);
    }
    if (fields[3].empty() || fields[3] == "_") {
      throw Error("{}: \"{:.60}\" has no UPOS tag", file_and_line(path, number), fields[1]);
    }
    previous = id;
    if (id == 1) sentences.emplace_back();
    if (attached_until == 0 || !attached_token.empty()) {
      sentences.back().words.emplace_back(attached_token.empty() ? fields[1]
                                                                 : std::exchange(attached_token, {}));
      sentences.back().tags.emplace_back(fields[3]);
    }
    if (id >= attached_until) attached_until = 0;
  }
  if (sentences.empty()) throw Error("{} has no tagged sentences", path.string());
  return sentences;
}

VTX_INLINE std::string format_conllu(std::span<const TaggedSentence> sentences) {
  std::string text;
  for (const auto& [words, tags] : sentences) {
    for (std::size_t at = 0; at < words.size(); ++at) {
      std::format_to(std::back_inserter(text), "{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n", at + 1, words[at],
                     tags[at]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace vtx
