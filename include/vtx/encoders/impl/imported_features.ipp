#include <algorithm>
#include <map>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/data/msvd.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/encoders/imported_features.hpp>
#include <vtx/io/shape.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

// File systems and keyboards spell accents differently.
VTX_INLINE std::string feature_key(const std::string& id) {
  return std::ranges::all_of(id, [](unsigned char byte) { return byte < 128; }) ? id : unicode::nfc(id);
}

}  // namespace detail

VTX_INLINE ImportedFeatures::ImportedFeatures(Path path)
    : path_(std::move(path)), file_(detail::open_feature_file(path_)) {
  if (file_.entries.empty()) throw Error("{} holds no features", path_.string());
  index_entries();
  width_ = usual_width();
}

VTX_INLINE void ImportedFeatures::index_entries() {
  for (std::size_t entry = 0; entry < file_.entries.size(); ++entry) {
    std::string name = detail::feature_key(clip_id(file_.entries[entry].name));
    by_id_[name].push_back(entry);
    while (name.contains('/')) by_other_name_[name.erase(0, name.find('/') + 1)].push_back(entry);
    if (const auto id = msvd::resolve_alias(name); id != name) by_other_name_[id].push_back(entry);
  }
}

// The commonest width among the first entries, so that an odd one among them is the one that gets blamed.
VTX_INLINE std::int64_t ImportedFeatures::usual_width() const {
  constexpr std::size_t polled = 15;
  std::map<std::int64_t, int> votes;
  Problems unreadable;
  for (std::size_t entry = 0; entry < std::min(polled, file_.entries.size()); ++entry) {
    unreadable.collect([&] { ++votes[frames_in(entry).size(1)]; });
  }
  if (votes.empty()) throw Error("{}", unreadable.list().front());
  return std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second)->first;
}

VTX_INLINE at::Tensor ImportedFeatures::frames_in(std::size_t entry) const {
  const std::string& place = file_.entries[entry].place;
  const at::Tensor stored = file_.load(entry);
  at::Tensor frames = stored;
  // Global pooling leaves dimensions of 1, as in [frames, width, 1, 1].
  while (frames.dim() > 2 && frames.size(-1) == 1) frames = frames.squeeze(-1);
  while (frames.dim() > 2 && frames.size(0) == 1) frames = frames.squeeze(0);
  if (frames.dim() == 1) frames = frames.unsqueeze(0);
  if (frames.dim() != 2 || frames.numel() == 0 || frames.size(1) > max_imported_width) {
    throw Error("{} has the shape {}; expected [width] or [frames, width], with a width from 1 to {}", place,
                shape_text(stored.sizes()), max_imported_width);
  }
  return frames;
}

VTX_INLINE std::size_t ImportedFeatures::entry_of(const std::string& id) const {
  for (const auto* index : {&by_id_, &by_other_name_}) {
    const auto found = index->find(detail::feature_key(id));
    if (found == index->end()) continue;
    const auto& entries = found->second;
    if (entries.size() == 1) return entries.front();
    throw Error("{} and {} both hold features for the clip {}; keep one", file_.entries[entries[0]].place,
                file_.entries[entries[1]].place, id);
  }
  throw Error("{} has no features for the clip {}; its ids look like {}", path_.string(), id,
              file_.entries.front().name);
}

VTX_INLINE at::Tensor ImportedFeatures::frames(const std::string& id) const {
  const std::size_t entry = entry_of(id);
  const std::string& place = file_.entries[entry].place;
  at::Tensor found = frames_in(entry);
  if (found.size(1) != width_) {
    throw Error("{}: the features of the clip {} are {} wide, and the others {}", place, id, found.size(1),
                width_);
  }
  if (!found.isfinite().all().item<bool>())
    throw Error("{}: the features of the clip {} hold NaN or infinity", place, id);
  return found;
}

VTX_INLINE at::Tensor ImportedFeatures::read(std::span<const std::string> ids, Problems& problems) const {
  at::Tensor rows = at::zeros({std::ssize(ids), width_});
  for (std::int64_t row = 0; row < rows.size(0); ++row) {
    try {
      const at::Tensor all = frames(ids[row]);
      // Frame by frame, since a library's mean may order its sum by the number of threads.
      const at::Tensor sum = at::zeros({width_}, at::kDouble);
      for (std::int64_t frame = 0; frame < all.size(0); ++frame) sum.add_(all[frame]);
      rows[row].copy_(sum.div_(all.size(0)));
    } catch (const Error& failure) {
      problems.add(failure.what());  // `collect` would compare it with every earlier one
    }
  }
  return rows;
}

}  // namespace vtx
