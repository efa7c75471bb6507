#include <algorithm>
#include <cmath>

#include <vtx/cluster/ranks.hpp>
#include <vtx/kernels/product.hpp>
#include <vtx/models/aligned_retriever.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {
namespace detail {

VTX_INLINE bool names_classes(const VisualTower& tower) {
  return tower.classifier && !tower.classifier->labels().empty();
}

// −1 in `shape` matches any size.
VTX_INLINE at::Tensor stored_tensor(const TensorMap& stored, const std::string& name, at::IntArrayRef shape,
                                    at::ScalarType dtype = at::kFloat) {
  const auto found = stored.find(name);
  const auto fits = [](std::int64_t wanted, std::int64_t size) { return wanted == -1 || wanted == size; };
  if (found == stored.end() || found->second.scalar_type() != dtype ||
      !std::ranges::equal(shape, found->second.sizes(), fits)) {
    throw Error("head.safetensors has no tensor '{}' that fits the towers", name);
  }
  return found->second;
}

}  // namespace detail

VTX_INLINE at::Tensor AlignedRetriever::join_clip_features(std::span<const Ragged> frames) const {
  std::vector<at::Tensor> columns{FusedVisual::pool(frames)};
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const VisualTower& tower = *visual.towers()[i];
    if (!detail::names_classes(tower)) continue;
    const at::Tensor shares = (tower.classifier->logits(frames[i].rows) / temperature).softmax(1);
    columns.push_back(frames[i].with(shares).means().nan_to_num(0));
  }
  return at::cat(columns, 1);
}

VTX_INLINE at::Tensor AlignedRetriever::clip_features(std::span<const Sample> samples,
                                                      const TensorCache& cache, Problems& problems) const {
  return join_clip_features(visual.frame_features(samples, cache, problems));
}

VTX_INLINE std::vector<std::string> AlignedRetriever::class_labels() const {
  std::vector<std::string> labels;
  for (const auto& tower : visual.towers()) {
    if (!detail::names_classes(*tower)) continue;
    labels.insert(labels.end(), tower->classifier->labels().begin(), tower->classifier->labels().end());
  }
  return labels;
}

VTX_INLINE Ragged AlignedRetriever::bag_tokens(std::span<const std::string> sentences) const {
  std::vector<std::string> lowered;
  for (const std::string& sentence : sentences) lowered.push_back(unicode::lowercase(sentence));
  return text.towers().back()->tokenize(lowered, FusedText::max_tokens);
}

VTX_INLINE at::Tensor AlignedRetriever::query_vectors(const TextFeatures& features) const {
  std::vector<at::Tensor> columns;
  columns.reserve(evidence.size());
  for (const Evidence& each : evidence)
    columns.push_back(unit_length(features.through(each.query)) * each.weight);
  return at::cat(columns, 1);
}

VTX_INLINE Encoded AlignedRetriever::embed(std::span<const Sample> samples, const TensorCache& cache,
                                           Problems& problems) const {
  const at::NoGradGuard no_gradients;
  return embed_clips(visual.frame_features(samples, cache, problems));
}

VTX_INLINE Encoded AlignedRetriever::embed_clips(std::span<const Ragged> frames) const {
  const at::Tensor features = join_clip_features(frames);
  std::vector<at::Tensor> columns;
  columns.reserve(evidence.size());
  for (const Evidence& each : evidence) columns.push_back(unit_length(each.clip(features)));
  const at::Tensor vectors = at::cat(columns, 1);
  const at::Tensor hubness = bank.defined()
                                 ? kernels::matmul(vectors, bank.t()).mul_(beta).logsumexp(1, true) / beta -
                                       std::log(static_cast<double>(bank.size(0))) / beta
                                 : at::zeros({vectors.size(0), 1});

  // `scores` reads no parts, so they only mark the clips that could be read.
  Ragged read;
  for (std::int64_t clip = 0; clip < vectors.size(0); ++clip) {
    const bool whole = std::ranges::all_of(frames, [&](const Ragged& own) { return own.length(clip) > 0; });
    read.offsets.push_back(read.offsets.back() + (whole ? 1 : 0));
  }
  return {at::cat({vectors, hubness}, 1), read.with(at::zeros({read.offsets.back(), 1}))};
}

VTX_INLINE Encoded AlignedRetriever::embed(std::span<const std::string> queries,
                                           const TensorCache& cache) const {
  const at::NoGradGuard no_gradients;
  const auto count = std::ssize(queries);
  return {at::cat({query_vectors(text_features(queries, cache)), at::full({count, 1}, -1.0)}, 1),
          Ragged::of_equal(at::zeros({count, 1, 1}))};
}

VTX_INLINE at::Tensor AlignedRetriever::scores(const Encoded& queries, const Encoded& clips) const {
  return kernels::matmul(queries.whole, clips.whole.t());
}

VTX_INLINE at::Tensor AlignedRetriever::content_of(const at::Tensor& whole) const {
  return at::constant_pad_nd(whole.slice(1, 0, -1), {0, 1});
}

VTX_INLINE TensorMap AlignedRetriever::state() const {
  TensorMap tensors{{"bag.ids", bag.ids}, {"bag.rarity", bag.rarity}};
  if (bank.defined()) tensors["bank"] = bank;
  for (const Evidence& each : evidence) {
    tensors[each.name + ".query.weight"] = each.query.weight;
    tensors[each.name + ".query.bias"] = each.query.bias;
    tensors[each.name + ".clip.weight"] = each.clip.weight;
    tensors[each.name + ".clip.bias"] = each.clip.bias;
  }
  return tensors;
}

VTX_INLINE void AlignedRetriever::save(const Path& folder) const {
  if (!is_first_rank()) return;
  write_tensors(folder / "head.safetensors", {state()});
  JsonArray weights;
  for (const Evidence& each : evidence)
    weights.push_back(JsonObject{{"name", each.name}, {"weight", each.weight}});
  write_model_description(folder, "retrieval",
                          {{"architecture", architecture},
                           {"language", language},
                           {"visual", visual.save_to(folder)},
                           {"text", text.save_to(folder)},
                           {"evidence", weights},
                           {"beta", beta}});
}

VTX_INLINE std::shared_ptr<AlignedRetriever> AlignedRetriever::load(const Json& description,
                                                                    const Path& folder, Runtime runtime) {
  auto model =
      std::make_shared<AlignedRetriever>(FusedVisual(member<Json>(description, "visual"), folder, runtime),
                                         FusedText(member<Json>(description, "text"), folder, runtime));
  model->language = member<std::string>(description, "language");
  model->beta = member<double>(description, "beta");
  const TensorMap stored = read_tensors(folder / "head.safetensors").tensors;
  model->bag.ids = detail::stored_tensor(stored, "bag.ids", {-1}, at::kLong);
  model->bag.rarity = detail::stored_tensor(stored, "bag.rarity", {model->bag.size()});

  const auto map = [&](const std::string& name, std::int64_t in, std::int64_t out) {
    const at::Tensor weight = detail::stored_tensor(stored, name + ".weight", {in, out});
    return AffineMap{weight, detail::stored_tensor(stored, name + ".bias", {weight.size(1)})};
  };
  std::int64_t width = 0;
  for (const Json& each : member<JsonArray>(description, "evidence")) {
    const auto name = member<std::string>(each, "name");
    const AffineMap query = map(name + ".query", model->text.width() + model->bag.size(), -1);
    const AffineMap clip =
        map(name + ".clip", model->visual.width() + std::ssize(model->class_labels()), query.bias.size(0));
    model->evidence.push_back({name, member<double>(each, "weight"), query, clip});
    width += query.bias.size(0);
  }
  if (width == 0) throw Error("its description lists no evidence");
  if (model->beta > 0) model->bank = detail::stored_tensor(stored, "bank", {-1, width});
  return model;
}

}  // namespace vtx
