#include <algorithm>
#include <filesystem>
#include <set>
#include <string_view>

#include <vtx/analysis/translation.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {

VTX_INLINE TranslationMemory::TranslationMemory(const Path& folder, const std::string& translator_identity)
    : folder_(folder / sha256(translator_identity).substr(0, 16)), lock_(folder_ / "lock") {
  for (const Path& path : std::filesystem::directory_iterator(folder_)) {
    if (path.extension() != ".json") continue;
    translations_.merge(from_json<std::map<std::string, std::string>>(read_json(path), path.string()));
  }
}

VTX_INLINE std::vector<std::string> TranslationMemory::pending(std::span<const Caption> captions) const {
  std::vector<std::string> texts;
  std::set<std::string_view> seen{""};
  for (const Caption& caption : captions) {
    if (!translations_.contains(caption.text) && seen.insert(caption.text).second)
      texts.push_back(caption.text);
  }
  return texts;
}

VTX_INLINE void TranslationMemory::add(std::span<const std::string> texts,
                                       std::span<const std::string> translations) {
  if (translations.size() != texts.size()) {
    throw Error(
        "the translator returned {} lines for the {} that start with \"{:.60}\". It must give exactly one "
        "line "
        "for each, and nothing else. Earlier batches are kept",
        translations.size(), texts.size(), texts.front());
  }
  std::map<std::string, std::string> batch;
  for (std::size_t at = 0; at < texts.size(); ++at) {
    std::string& line = batch[texts[at]] = trim_blanks(translations[at]);
    std::ranges::replace_if(line, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
  }
  const std::string json = format_json(to_json(batch)) + '\n';
  write_atomically(folder_ / (fingerprint(json) + ".json"), json);
  translations_.merge(batch);
}

VTX_INLINE std::vector<Caption> TranslationMemory::apply(std::span<const Caption> captions) const {
  std::vector<Caption> translated(captions.begin(), captions.end());
  for (Caption& caption : translated) {
    if (!caption.text.empty()) caption.text = translations_.at(caption.text);
  }
  return translated;
}

}  // namespace vtx
