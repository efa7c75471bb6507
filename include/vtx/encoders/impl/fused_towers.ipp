#include <utility>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <vtx/encoders/encode_samples.hpp>
#include <vtx/encoders/encode_texts.hpp>
#include <vtx/encoders/fused_towers.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

template <class Base>
using TowerList = std::vector<std::shared_ptr<Base>>;
template <class Base>
using TowerLoader = std::shared_ptr<Base> (*)(TowerSource, Runtime);

template <class Base>
TowerList<Base> open_members(std::span<const NamedTower<Base>> members, const std::string& chosen,
                             TowerLoader<Base> load_any, Runtime runtime) {
  TowerList<Base> towers;
  if (chosen.empty()) {
    for (const auto& [checkpoint, load] : members)
      towers.push_back(load(Repository(std::string(checkpoint)), runtime));
    return towers;
  }
  std::vector<std::string> names;
  boost::split(names, chosen, boost::is_any_of(","));
  for (std::size_t i = 0; i < names.size() && i < members.size(); ++i)
    towers.push_back(load_any(Repository(names[i]), runtime));
  return towers;
}

template <class Base>
JsonObject save_members(const TowerList<Base>& towers, const Path& folder, std::string_view kind) {
  JsonObject description;
  for (std::size_t i = 0; i < towers.size(); ++i) {
    const std::string role = std::format("{}-{}", kind, i + 1);
    description[role] = towers[i]->save_to(folder, role);
  }
  return description;
}

template <class Base>
TowerList<Base> reopen_members(const Json& description, const Path& folder, std::string_view kind,
                               TowerLoader<Base> load_any, Runtime runtime) {
  TowerList<Base> towers;
  const auto next_role = [&] { return std::format("{}-{}", kind, towers.size() + 1); };
  while (towers.empty() || find_member(description, next_role()) != nullptr)
    towers.push_back(open_saved_tower(description, folder, next_role(), runtime, load_any));
  return towers;
}

template <class Base>
std::vector<std::int64_t> output_widths(const TowerList<Base>& towers) {
  std::vector<std::int64_t> widths;
  for (const auto& tower : towers) widths.push_back(tower->output_width);
  return widths;
}

}  // namespace detail

VTX_INLINE FusedVisual::FusedVisual(std::span<const NamedTower<VisualTower>> members,
                                    const std::string& chosen, FrameSampling frames, Runtime runtime)
    : towers_(detail::open_members(members, chosen, load_visual_tower, runtime)),
      frames_(std::move(frames)) {}

VTX_INLINE FusedVisual::FusedVisual(const Json& description, const Path& folder, Runtime runtime)
    : towers_(detail::reopen_members(description, folder, "visual", load_visual_tower, runtime)),
      frames_(parse_frame_sampling(member<std::string>(description, "frames"))) {}

VTX_INLINE Json FusedVisual::save_to(const Path& folder) const {
  JsonObject description = detail::save_members(towers_, folder, "visual");
  description["frames"] = frames_.name;
  return description;
}

VTX_INLINE std::vector<std::int64_t> FusedVisual::widths() const { return detail::output_widths(towers_); }

VTX_INLINE std::vector<Ragged> FusedVisual::frame_features(std::span<const Sample> samples,
                                                           const TensorCache& cache,
                                                           Problems& problems) const {
  std::vector<Ragged> features;
  features.reserve(towers_.size());
  for (const auto& tower : towers_)
    features.push_back(encode_samples(*tower, samples, {frames_, cache}, problems));
  return features;
}

VTX_INLINE at::Tensor FusedVisual::pool(std::span<const Ragged> features) {
  std::vector<at::Tensor> means;
  for (const Ragged& frames : features)
    means.push_back(frames.with(unit_length(frames.rows)).means().nan_to_num(0));
  return at::cat(means, 1);
}

VTX_INLINE FusedText::FusedText(std::span<const NamedTower<TextTower>> members, const std::string& chosen,
                                Runtime runtime)
    : towers_(detail::open_members(members, chosen, load_text_tower, runtime)) {}

VTX_INLINE FusedText::FusedText(const Json& description, const Path& folder, Runtime runtime)
    : towers_(detail::reopen_members(description, folder, "text", load_text_tower, runtime)) {}

VTX_INLINE Json FusedText::save_to(const Path& folder) const {
  return detail::save_members(towers_, folder, "text");
}

VTX_INLINE std::vector<std::int64_t> FusedText::widths() const { return detail::output_widths(towers_); }

VTX_INLINE at::Tensor FusedText::embed(std::span<const std::string> sentences,
                                       const TensorCache& cache) const {
  std::vector<at::Tensor> vectors;
  vectors.reserve(towers_.size());
  for (const auto& tower : towers_)
    vectors.push_back(unit_length(encode_texts(*tower, sentences, max_tokens, cache).whole));
  return at::cat(vectors, 1);
}

}  // namespace vtx
