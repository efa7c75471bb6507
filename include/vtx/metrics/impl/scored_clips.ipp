#include <algorithm>
#include <format>
#include <utility>

#include <vtx/core/progress.hpp>
#include <vtx/data/dataset_files.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/metrics/scored_clips.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::string unknown_clip(const Path& file, int line, std::string_view id,
                                    const CaptionFile& references) {
  return std::format("{}: {:.80} has no references in {}, whose ids look like {:.80}",
                     file_and_line(file, line), id, references.path.string(),
                     references.clips.begin()->first);
}

}  // namespace detail

VTX_INLINE CaptionFile::CaptionFile(Path file, const CaptionOptions& options) : path(std::move(file)) {
  std::vector<Caption> captions = read_captions(path, options);
  const auto decomposed = std::ranges::find_if(captions, [](const Caption& caption) {
    return !unicode::is_ascii(caption.text) && unicode::nfc(caption.text) != caption.text;
  });
  if (decomposed != captions.end()) {
    note(
        "warning: {}: a caption of {} is not in Unicode's composed form (NFC); as in pycocoevalcap, an "
        "accented letter matches only one that is encoded alike",
        file_and_line(path, decomposed->line), decomposed->id);
  }
  for (Caption& caption : captions) {
    const std::string id = caption.id + caption.range_suffix();
    clips[id].push_back(std::move(caption));
  }
  if (clips.empty()) throw Error("{} has no captions", path.string());
}

VTX_INLINE ScoredClips::ScoredClips(CaptionFile references, const Path& id_list,
                                    const std::optional<CaptionFile>& system)
    : references_(std::move(references)) {
  if (id_list.empty()) {
    for (const auto& [id, captions] : references_.clips) {
      if (!system || system->clips.contains(id)) ids_.push_back(id);
    }
  } else {
    add_listed(id_list);
    std::ranges::sort(ids_);
    ids_.erase(std::ranges::unique(ids_).begin(), ids_.end());  // a part may be listed beside its video
  }
}

VTX_INLINE void ScoredClips::add_listed(const Path& list) {
  Problems problems;
  std::map<std::string, int> first_lines;
  for (const auto& [id, line] : read_id_list(list)) {
    if (const auto [first, is_new] = first_lines.try_emplace(id, line); !is_new) {
      problems.add(
          std::format("{}: {} is a duplicate of line {}", file_and_line(list, line), id, first->second));
    }
    // A video stands for all its parts, as in a dataset's split lists.
    const std::size_t before = ids_.size();
    if (references_.clips.contains(id)) ids_.push_back(id);
    for (auto part = references_.clips.lower_bound(id + '@');
         part != references_.clips.end() && part->first.starts_with(id + '@'); ++part) {
      if (part->second.front().id == id) ids_.push_back(part->first);
    }
    if (ids_.size() == before) problems.add(detail::unknown_clip(list, line, id, references_));
  }
  if (first_lines.empty()) throw Error("{} lists no ids", list.string());
  problems.throw_if_any(list.string());
}

VTX_INLINE CaptionReferences ScoredClips::references(WordSplitter splitter) const {
  return CaptionReferences(texts(references_), splitter, ids_);
}

VTX_INLINE std::vector<Clip> ScoredClips::videos(const Path& folder) const {
  const detail::VideoIndex index(folder, false);
  Problems problems;
  std::vector<Clip> clips;
  for (const std::string& id : ids_) {
    const Caption& caption = references_.clips.at(id).front();
    const auto paths = index.find(caption.id);
    if (paths.empty()) {
      const std::string hint = problems.empty() ? index.hint_for(caption.id) : "";  // it reads every name
      problems.add(std::format("{} has no video in {}{}", id, folder.string(), hint));
    } else if (paths.size() > 1) {
      problems.add(std::format("{} could be {} or {}; rename one", id, paths[0].string(), paths[1].string()));
    } else {
      clips.push_back({paths[0], caption.start_s.value_or(0), caption.end_s});
    }
  }
  problems.throw_if_any(folder.string());
  return clips;
}

VTX_INLINE std::vector<std::string> ScoredClips::hypotheses(const CaptionFile& system) const {
  Problems problems;
  check_ids(system, problems);
  for (const auto& [id, captions] : system.clips) {
    if (captions.size() == 1) continue;
    problems.add(std::format("{}: duplicate id: {} has {} hypotheses, and needs one",
                             file_and_line(system.path, captions[1].line), id, captions.size()));
  }
  problems.throw_if_any(system.path.string());
  std::vector<std::string> result;
  result.reserve(ids_.size());
  for (const std::string& id : ids_) result.push_back(system.clips.at(id).front().text);
  return result;
}

VTX_INLINE std::vector<std::vector<std::string>> ScoredClips::samples(const CaptionFile& system) const {
  Problems problems;
  check_ids(system, problems);
  const auto& [first_id, first] = *system.clips.begin();
  for (const auto& [id, captions] : system.clips) {
    if (captions.size() == first.size()) continue;
    problems.add(std::format("{}: {} has {} captions, but {} has {}",
                             file_and_line(system.path, captions[0].line), id, captions.size(), first_id,
                             first.size()));
  }
  problems.throw_if_any(system.path.string());
  return texts(system);
}

VTX_INLINE std::vector<std::vector<std::string>> ScoredClips::texts(const CaptionFile& file) const {
  std::vector<std::vector<std::string>> result(ids_.size());
  for (std::size_t item = 0; item < ids_.size(); ++item) {
    for (const Caption& caption : file.clips.at(ids_[item])) result[item].push_back(caption.text);
  }
  return result;
}

VTX_INLINE void ScoredClips::check_ids(const CaptionFile& system, Problems& problems) const {
  for (const auto& [id, captions] : system.clips) {
    if (!references_.clips.contains(id)) {
      problems.add(detail::unknown_clip(system.path, captions[0].line, id, references_));
    }
  }
  for (const std::string& id : ids_) {
    if (!system.clips.contains(id))
      problems.add(std::format("{}: the caption of {} is missing", system.path.string(), id));
  }
  if (problems.empty() && system.clips.size() > ids_.size()) {
    note("{}: left out {} clips that are not among the {} being scored", system.path.string(),
         system.clips.size() - ids_.size(), ids_.size());
  }
}

}  // namespace vtx
