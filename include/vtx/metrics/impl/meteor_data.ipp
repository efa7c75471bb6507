#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <map>
#include <sstream>
#include <utility>

#ifdef VTX_WITH_ZIP
#include <zip.h>
#include <zlib.h>
#endif

#include <vtx/core/error.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/metrics/meteor_data.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail::meteor {

/// Raise it when `pack` changes.
inline constexpr int cache_version = 2;

/// A phrase is its own key. Other keys start with a line break, which no phrase has, and their kind.
enum class Kind : char { function_word, abbreviation, numeric_abbreviation, synsets, base_synsets, fact };

VTX_INLINE std::string key(Kind kind, std::string_view word) {
  return std::string{'\n', static_cast<char>(kind)}.append(word);
}

#ifdef VTX_WITH_ZIP

VTX_INLINE std::istringstream read_from_jar(const Path& jar, const char* name) {
  constexpr zip_uint64_t max_bytes = 64U << 20U;
  const std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(jar.c_str(), ZIP_RDONLY, nullptr),
                                                         zip_discard);
  zip_stat_t status;
  if (archive && zip_stat(archive.get(), name, 0, &status) == 0 && status.size <= max_bytes) {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen(archive.get(), name, 0),
                                                                 zip_fclose);
    std::string text(status.size + 1, '\0');  // reading past the end makes libzip verify the checksum
    if (file && std::cmp_equal(zip_fread(file.get(), text.data(), text.size()), status.size)) {
      text.pop_back();
      return std::istringstream(std::move(text));
    }
  }
  throw Error("cannot read {} from {}; the file is damaged or is not METEOR 1.5", name, jar.string());
}

VTX_INLINE void for_each_gzip_line(const Path& path, const std::function<void(std::string_view)>& use) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw Error("cannot read {}", path.string());
  gzbuffer(file.get(), 1U << 18U);
  std::array<char, 4096> line;
  while (gzgets(file.get(), line.data(), line.size()) != nullptr) {
    const std::string_view text(line.data());
    use(text.substr(0, text.find_last_not_of("\r\n") + 1));
  }
  int code = Z_OK;
  if (const char* reason = gzerror(file.get(), &code); code != Z_OK) throw Error("cannot read {}", reason);
}

#else

VTX_INLINE std::istringstream read_from_jar(const Path&, const char*) {
  throw_missing_component("ZIP", "Reading METEOR's data");
}
VTX_INLINE void for_each_gzip_line(const Path&, const std::function<void(std::string_view)>&) {
  throw_missing_component("ZIP", "Reading METEOR's data");
}

#endif

VTX_INLINE void add_word_lists(const Path& jar, PackedLists::Builder& lists) {
  std::string line;
  for (auto file = read_from_jar(jar, "function/english.words"); std::getline(file, line);) {
    lists.entry(key(Kind::function_word, line));
  }
  for (auto file = read_from_jar(jar, "nonbreaking/english.prefixes"); std::getline(file, line);) {
    const auto fields = unicode::split_at_whitespace(line);
    if (fields.empty() || line.starts_with('#')) continue;
    lists.entry(
        key(line.contains("#NUMERIC_ONLY#") ? Kind::numeric_abbreviation : Kind::abbreviation, fields[0]));
  }
}

VTX_INLINE void add_synonyms(const Path& jar, PackedLists::Builder& lists) {
  std::map<std::string, std::vector<std::string>> inflections;
  std::string word;
  std::string line;
  for (auto file = read_from_jar(jar, "synonym/english.exceptions");
       std::getline(file, word) && std::getline(file, line);) {
    for (const std::string_view form : unicode::split_at_whitespace(line)) {
      lists.entry(inflections[word].emplace_back(key(Kind::base_synsets, form)));
    }
  }
  for (auto file = read_from_jar(jar, "synonym/english.synsets");
       std::getline(file, word) && std::getline(file, line);) {
    const auto forms = inflections.find(word);
    for (const std::string_view digits : unicode::split_at_whitespace(line)) {
      std::uint32_t synset = 0;
      std::from_chars(digits.data(), digits.data() + digits.size(), synset);
      lists.append(lists.entry(key(Kind::synsets, word)), synset);
      if (forms == inflections.end()) continue;
      for (const std::string& form : forms->second) lists.append(lists.entry(form), synset);
    }
  }
}

/// Adds its openings too, so that a search for phrases can stop at the first miss.
VTX_INLINE PackedLists::Entry add_phrase(std::string_view words, PackedLists::Builder& lists) {
  const std::size_t known = lists.size();
  const PackedLists::Entry entry = lists.entry(words);
  if (entry == known && words.contains(' ')) add_phrase(words.substr(0, words.rfind(' ')), lists);
  return entry;
}

/// The table has three lines an entry: a probability, which METEOR ignores, a phrase and its paraphrase.
VTX_INLINE void add_paraphrases(const Path& table, PackedLists::Builder& lists) {
  std::size_t lines = 0;
  PackedLists::Entry phrase = 0;
  for_each_gzip_line(table, [&](std::string_view line) {
    const std::size_t field = lines++ % 3;
    if (field == 1) phrase = add_phrase(line, lists);
    if (field == 2) lists.append_link(phrase, add_phrase(line, lists));
  });
  if (lines == 0 || lines % 3 != 0) {
    throw Error("{} has {} lines; a paraphrase table has three for each entry", table.string(), lines);
  }
}

VTX_INLINE void add_fact(PackedLists::Builder& lists, std::string_view name, std::string_view text) {
  const auto entry = lists.entry(key(Kind::fact, name));
  for (const unsigned char byte : text) lists.append(entry, byte);
}

VTX_INLINE std::string fact(const PackedLists& lists, std::string_view name) {
  const auto bytes = lists[key(Kind::fact, name)];
  return {bytes.begin(), bytes.end()};
}

VTX_INLINE std::string pack(const Path& jar, const Path& table, std::string_view identity) {
  PackedLists::Builder lists;
  add_word_lists(jar, lists);
  add_synonyms(jar, lists);
  add_paraphrases(table, lists);
  for (const Path& source : {jar, table}) {
    add_fact(lists, source.filename().string(), fingerprint(MappedFile(source).bytes()));
  }
  add_fact(lists, "identity", identity);
  return lists.pack();
}

inline constexpr const char* jar_name = "meteor-1.5.jar";
inline constexpr const char* table_name = "paraphrase-en.gz";

VTX_INLINE Path locate(const Path& folder, const char* name) {
  for (const char* inner : {"", "data", "meteor", "meteor/data"}) {
    std::error_code ignored;
    if (std::filesystem::is_regular_file(folder / inner / name, ignored)) return folder / inner / name;
  }
  throw Error(
      "{} is not in {}; `./run vtx score` fetches it, or give --meteor-data the folder of METEOR 1.5 or "
      "pycocoevalcap",
      name, folder.string());
}

}  // namespace detail::meteor

VTX_INLINE Path default_meteor_folder() { return cache_folder() / "meteor" / "1.5"; }

VTX_INLINE MeteorData::MeteorData(const Path& folder) {
  using namespace detail::meteor;
  const Path jar = locate(folder, jar_name);
  const Path table = locate(folder, table_name);
  const std::string identity =
      std::format("{} {} {}", cache_version, file_identity(jar), file_identity(table));
  const Path cached = cache_folder() / "meteor" / (fingerprint(canonical(table).string()) + ".table");
  if (std::error_code ignored; std::filesystem::is_regular_file(cached, ignored)) {
    const auto file = std::make_shared<const MappedFile>(cached);
    const auto lists = PackedLists::open(file->bytes());
    if (lists && fact(*lists, "identity") == identity) {
      bytes_ = file;
      lists_ = *lists;
      return;
    }
    if (!lists) note("{} is damaged and will be made again", cached.string());
  }
  const auto packed = std::make_shared<const std::string>(pack(jar, table, identity));
  bytes_ = packed;
  lists_ = PackedLists::open(*packed).value();
  try {
    write_atomically(cached, *packed, Durability::cached);
  } catch (const Error& failure) {
    note("METEOR's table is not cached, so the next run will be slow too: {}", failure.what());
  }
}

VTX_INLINE bool MeteorData::is_function_word(std::string_view word) const {
  return lists_.find(key(detail::meteor::Kind::function_word, word)).has_value();
}

VTX_INLINE bool MeteorData::keeps_dot(std::string_view word, bool before_digit) const {
  using enum detail::meteor::Kind;
  return lists_.find(key(abbreviation, word)) ||
         (before_digit && lists_.find(key(numeric_abbreviation, word)));
}

VTX_INLINE std::vector<std::uint32_t> MeteorData::synsets(std::string_view word) const {
  using detail::meteor::Kind;
  // WordNet's rules for regular nouns, verbs and adjectives. METEOR takes the first that gives a word.
  static constexpr auto endings =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"s", ""},
                                                                    {"ses", "s"},
                                                                    {"xes", "x"},
                                                                    {"zes", "z"},
                                                                    {"ches", "ch"},
                                                                    {"shes", "sh"},
                                                                    {"men", "man"},
                                                                    {"ies", "y"},
                                                                    {"es", "e"},
                                                                    {"es", ""},
                                                                    {"ed", "e"},
                                                                    {"ed", ""},
                                                                    {"ing", "e"},
                                                                    {"ing", ""},
                                                                    {"er", ""},
                                                                    {"est", ""},
                                                                    {"er", "e"},
                                                                    {"est", "e"}});
  std::span<const std::uint32_t> of_base;
  if (const auto irregular = lists_.find(key(Kind::base_synsets, word))) {
    of_base = lists_[*irregular];
  } else if (word.size() > 2 && !word.ends_with("ss")) {
    for (const auto& [inflected, plain] : endings) {
      if (!of_base.empty() || !word.ends_with(inflected)) continue;
      of_base = lists_[key(Kind::synsets, word.substr(0, word.size() - inflected.size())).append(plain)];
    }
  }
  const auto own = lists_[key(Kind::synsets, word)];
  std::vector<std::uint32_t> all(own.begin(), own.end());
  all.insert(all.end(), of_base.begin(), of_base.end());
  std::ranges::sort(all);
  return all;
}

VTX_INLINE Json MeteorData::describe() const {
  JsonObject fingerprints;
  for (const char* name : {detail::meteor::jar_name, detail::meteor::table_name}) {
    fingerprints[name] = detail::meteor::fact(lists_, name);
  }
  return fingerprints;
}

}  // namespace vtx
