#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/join.hpp>
#include <boost/algorithm/string/predicate.hpp>

#include <vtx/core/error.hpp>
#include <vtx/data/caption_formats.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/data/msvd.hpp>
#include <vtx/data/video_files.hpp>

namespace vtx::detail {

inline constexpr const char* undetermined_language = "und";

/// What a file name in lower case says. The language is empty where a column may name it.
VTX_INLINE std::optional<std::pair<CaptionSource, std::string>> caption_source_of(const Path& name) {
  using enum CaptionSource;
  static const std::map<Path, std::pair<CaptionSource, std::string>> published{
      {"msvd-indonesian.txt", {msvd_indonesian, "id"}},
      {"allvideodescriptions.txt", {msvd_english, "en"}},
      {"video_corpus.csv", {msvd_corpus, ""}},
      {"msr video description corpus.csv", {msvd_corpus, ""}},
      {"tgif-v1.0.tsv", {tgif, "en"}},
      {"vtt_ground_truth.txt", {trecvid, "en"}},
      {"train_val_videodatainfo.json", {msrvtt_parts, "en"}},
      {"test_videodatainfo.json", {msrvtt_parts, "en"}},
      {"videodatainfo.json", {msrvtt_whole, "en"}},
      {"msrvtt_data.json", {msrvtt_whole, "en"}}};
  static const std::set<Path> extensions{".txt", ".csv", ".tsv", ".json", ".jsonl"};
  if (const auto found = published.find(name); found != published.end()) return found->second;
  if (name.extension() == ".gt") return std::pair(trecvid, "en");
  if (!extensions.contains(name.extension())) return std::nullopt;
  if (name.stem() == "captions") return std::pair(own_unnamed, "");
  if (name.stem().stem() == "captions")
    return std::pair(own, language_code(name.stem().extension().string().substr(1)));
  return std::nullopt;
}

VTX_INLINE std::optional<Split> list_split_of(const Path& name) {
  const std::string stem = name.stem();
  const bool is_list = stem.ends_with("list") && (name.extension() == ".txt" || name.extension() == ".csv");
  return is_list ? find_split(stem.substr(0, stem.size() - 4)) : std::nullopt;
}

using CaptionFiles = std::map<std::string, std::map<CaptionSource, std::vector<Path>>>;

VTX_INLINE Path lower_case_name(const Path& path) {
  return boost::to_lower_copy(path.filename().string(), std::locale::classic());
}

VTX_INLINE CaptionFiles find_caption_files(const Path& folder) {
  CaptionFiles present;
  for (const auto& entry : list_folder(folder)) {
    const auto found = caption_source_of(lower_case_name(entry.path()));
    if (!found) continue;
    const auto& [source, named] = *found;
    std::set<std::string> languages = named.empty() ? caption_languages(entry.path()) : std::set{named};
    if (languages.empty()) languages = {source == CaptionSource::msvd_corpus ? "en" : undetermined_language};
    for (const std::string& code : languages) present[code][source].push_back(entry.path());
  }
  return present;
}

VTX_INLINE std::set<std::string> dataset_languages(const Path& folder) {
  std::set<std::string> languages;
  for (const auto& entry : find_caption_files(folder)) languages.insert(entry.first);
  return languages;
}

VTX_INLINE void choose_captions(const CaptionFiles& present, const Path& folder, const std::string& wanted,
                                DatasetFiles& files) {
  if (present.empty()) {
    throw Error(
        "{} has no captions; expected captions.<language>.txt or .csv (such as captions.id.txt), "
        "MSVD-indonesian.txt, AllVideoDescriptions.txt, video_corpus.csv, MSR-VTT's videodatainfo JSON, "
        "tgif-v1.0.tsv or TRECVID's vtt.gt",
        folder.string());
  }
  files.language = !wanted.empty()       ? language_code(wanted)
                   : present.size() == 1 ? present.begin()->first
                                         : "id";
  auto chosen = present.find(files.language);
  if (chosen == present.end() && !wanted.empty()) chosen = present.find(undetermined_language);
  if (chosen == present.end()) {
    std::vector<std::string> languages;
    for (const auto& entry : present) languages.push_back(entry.first);
    throw Error("{} has captions in {}{}; choose with --language", folder.string(),
                boost::join(languages, ", "), wanted.empty() ? "" : " but not in " + files.language);
  }
  std::tie(files.source, files.captions) = *chosen->second.begin();
  if (files.captions.size() > 1 && files.source != CaptionSource::msrvtt_parts) {
    throw Error("{} and {} both hold the captions; keep one", files.captions[0].string(),
                files.captions[1].string());
  }
}

VTX_INLINE DatasetFiles find_dataset_files(const Path& folder, const std::string& language) {
  DatasetFiles files{.videos = folder};
  for (const auto& entry : list_folder(folder)) {
    const Path& path = entry.path();
    const Path name = lower_case_name(path);
    if (name == "youtubeclips" || (name == "videos" && files.videos == folder)) files.videos = path;
    if (name == "youtube_mapping.txt") files.has_msvd_mapping = true;
    if (const auto split = list_split_of(name); split && !files.lists.emplace(*split, path).second) {
      throw Error("{} and {} both list the {} split; keep one", files.lists[*split].string(), path.string(),
                  name_of(*split));
    }
    if (const auto found = caption_source_of(name); found && found->first >= CaptionSource::msrvtt_parts)
      files.msrvtt_annotations.push_back(path);
  }
  // As TGIF keeps them.
  if (files.lists.empty() && is_directory(folder / "splits")) {
    for (const auto& entry : list_folder(folder / "splits")) {
      const Path name = lower_case_name(entry.path());
      if (const auto split = find_split(name.stem().string()); split && name.extension() == ".txt")
        files.lists.emplace(*split, entry.path());
    }
  }
  choose_captions(find_caption_files(folder), folder, language, files);
  return files;
}

VTX_INLINE VideoIndex::VideoIndex(const Path& folder, bool msvd_aliases) : all_(find_videos(folder)) {
  for (const Path& video : all_) {
    Path named = video;
    if (msvd_aliases)
      named.replace_filename(msvd::resolve_alias(video.stem().string()) + video.extension().string());
    from_folder_[composed_text(clip_id(named.lexically_relative(folder).string()))].push_back(video);
    const std::string whole =
        composed_text(clip_id(std::filesystem::absolute(named).lexically_normal().string()));
    by_tail_[whole].push_back(video);
    for (std::size_t slash = 0; slash != std::string::npos; slash = whole.find('/', slash + 1)) {
      by_tail_[whole.substr(slash + 1)].push_back(video);
    }
  }
}

VTX_INLINE std::span<const Path> VideoIndex::find(const std::string& id) const {
  for (const auto* index : {&from_folder_, &by_tail_}) {
    if (const auto found = index->find(composed_text(id)); found != index->end()) return found->second;
  }
  return {};
}

VTX_INLINE std::string VideoIndex::hint_for(const std::string& id) const {
  for (const Path& video : all_) {
    const std::string stem = video.stem();
    if (stem.starts_with(id + " "))
      return std::format("; to mean \"{}\", put a tab between id and caption", stem);
    if (boost::iequals(stem, id, std::locale::classic())) return std::format("; did you mean {}?", stem);
  }
  return "";
}

}  // namespace vtx::detail
