#include <algorithm>
#include <format>
#include <iterator>
#include <limits>

#include <ATen/ATen.h>

#include <vtx/cluster/ranks.hpp>
#include <vtx/encoders/families.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/w2vv_retriever.hpp>
#include <vtx/text/word_vectors.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* w2vv_weights_file = "head.safetensors";

VTX_INLINE W2vvShape read_w2vv_shape(const Json& description, std::int64_t words) {
  const auto shape = member<W2vvShape>(description, "shape");
  const auto sentence = member<Json>(member<Json>(description, "shape"), "sentence");
  for (const char* key : {"gru_width", "width"}) families::read_size(sentence, key, 0, 1 << 13);
  families::read_size(sentence, "word_width", 0, max_word_vector_width);
  families::read_size(sentence, "frequent_content", 0, families::read_size(sentence, "frequent", 0, words));
  return shape;
}

}  // namespace detail

VTX_INLINE std::vector<at::Tensor> W2vvRetriever::Member::blocks_of(const W2vvClips& clips) const {
  std::vector<at::Tensor> blocks = clips.video.blocks;
  if (source != all_sources) blocks = {clips.video.blocks.at(source)};
  if (clips.audio.defined()) blocks.push_back(clips.audio);
  return blocks;
}

VTX_INLINE Ragged W2vvRetriever::tokenize(std::span<const std::string> sentences) const {
  std::vector<std::int64_t> ids, offsets{0};
  for (const std::string& sentence : sentences) {
    std::ranges::copy(vocabulary.encode(sentence, std::numeric_limits<int>::max()), std::back_inserter(ids));
    ids.pop_back();  // the end
    offsets.push_back(std::ssize(ids));
  }
  return {at::tensor(ids, at::kLong), offsets};
}

VTX_INLINE W2vvClips W2vvRetriever::read(std::span<const Sample> samples, const TensorCache& cache,
                                         Problems& problems) const {
  W2vvClips clips{sources.extract(samples, cache, problems)};
  if (!audio) return clips;
  clips.audio = audio->histograms(samples, cache, problems);
  // A clip whose sound failed counts as unread.
  clips.video.blocks.front().masked_fill_(clips.audio.isnan().any(1, true), 0);
  clips.audio.nan_to_num_(0);
  return clips;
}

VTX_INLINE Encoded W2vvRetriever::embed(std::span<const Sample> samples, const TensorCache& cache,
                                        Problems& problems) const {
  const at::NoGradGuard no_gradients;
  const W2vvClips clips = read(samples, cache, problems);
  std::vector<at::Tensor> columns;
  columns.reserve(members.size() + 1);
  for (const Member& each : members)
    columns.push_back(unit_length(each.network->clip_vectors(at::cat(each.blocks_of(clips), 1))).cpu());
  if (tags) columns.push_back(tags->confidences(clips.video));
  // `scores` reads no parts, so they only mark the clips that could be read.
  const at::Tensor complete = clips.video.complete();
  Ragged parts{at::zeros({complete.sum().item<std::int64_t>(), 1})};
  for (const bool own : std::span(complete.const_data_ptr<bool>(), samples.size()))
    parts.offsets.push_back(parts.offsets.back() + (own ? 1 : 0));
  return {at::cat(columns, 1), parts};
}

VTX_INLINE Encoded W2vvRetriever::embed(std::span<const std::string> queries,
                                        const TensorCache& /*cache*/) const {
  const at::NoGradGuard no_gradients;
  const Ragged sentences = tokenize(queries);
  std::vector<at::Tensor> columns;
  columns.reserve(members.size() + 1);
  for (const Member& each : members)
    columns.push_back(unit_length(each.network->sentence_vectors(sentences)).cpu() * each.weight);
  if (tags) columns.push_back(tags->shares(queries));
  return {at::cat(columns, 1), Ragged::of_equal(at::zeros({sentences.size(), 1, 1}))};
}

VTX_INLINE at::Tensor W2vvRetriever::scores(const Encoded& queries, const Encoded& clips) const {
  return kernels::matmul(queries.whole, clips.whole.t());
}

VTX_INLINE at::Tensor W2vvRetriever::content_of(const at::Tensor& whole) const {
  return tags ? at::constant_pad_nd(whole.slice(1, 0, -tags->size()), {0, tags->size()}) : whole;
}

VTX_INLINE TensorMap W2vvRetriever::state() const {
  Module all;
  if (audio) all.register_module("audio", audio);
  for (std::size_t i = 0; i < members.size(); ++i)
    all.register_module(std::format("member{}", i + 1), members[i].network);
  return state_of(all);
}

VTX_INLINE void W2vvRetriever::save(const Path& folder) const {
  if (!is_first_rank()) return;
  write_tensors(folder / detail::w2vv_weights_file, {state()});
  JsonArray networks;
  for (const auto& [network, source, weight] : members) {
    networks.push_back(
        JsonObject{{"shape", to_json(network->shape())}, {"source", source}, {"weight", weight}});
  }
  write_model_description(folder, "retrieval",
                          {{"architecture", architecture},
                           {"language", language},
                           {"features", sources.save_to(folder)},
                           {"audio_words", audio ? Json(audio->size()) : Json()},
                           {"members", networks},
                           {"tags", tags ? tags->save_to(folder) : Json()},
                           {"vocabulary", to_json(vocabulary.words())}});
}

VTX_INLINE std::shared_ptr<W2vvRetriever> W2vvRetriever::load(const Json& description, const Path& folder,
                                                              Runtime runtime) {
  auto model = std::make_shared<W2vvRetriever>(
      PooledSources::load(member<Json>(description, "features"), folder, runtime),
      Vocabulary(member<Words>(description, "vocabulary")));
  model->language = member<std::string>(description, "language");
  if (find_member(description, "audio_words") != nullptr)
    model->audio =
        std::make_shared<AudioWords>(families::read_size(description, "audio_words", 0, max_audio_words));
  if (const Json* tags = find_member(description, "tags"))
    model->tags = VideoTags::load(*tags, folder, model->sources, runtime);

  const std::vector<std::int64_t> widths = model->sources.widths();
  for (const Json& each : member<JsonArray>(description, "members")) {
    const W2vvShape shape = detail::read_w2vv_shape(each, std::ssize(model->vocabulary.words()));
    const int source = member<int>(each, "source");
    if (source < all_sources || source >= std::ssize(widths) ||
        shape.clip_width != (source == all_sources ? model->sources.width() : widths[source]) +
                                (model->audio ? model->audio->size() : 0))
      throw Error("network {} does not fit its features", model->members.size() + 1);
    const auto network =
        std::make_shared<W2vvNetwork>(shape, at::zeros({model->vocabulary.size(), shape.sentence.word_width}),
                                      dtype_of(runtime.precision), Random{0});
    network->to(runtime.device);
    model->members.push_back({network, source, member<double>(each, "weight")});
  }
  if (model->members.empty()) throw Error("its description lists no network");
  const Path file = folder / detail::w2vv_weights_file;
  restore(model->state(), read_tensors(file).tensors, file.string());
  return model;
}

}  // namespace vtx
