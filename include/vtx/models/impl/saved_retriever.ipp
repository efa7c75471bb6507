#include <algorithm>
#include <string>
#include <utility>

#include <vtx/cluster/ranks.hpp>
#include <vtx/encoders/families.hpp>
#include <vtx/encoders/frame_lstm.hpp>
#include <vtx/encoders/frame_transformer.hpp>
#include <vtx/encoders/mean_pool.hpp>
#include <vtx/losses/cosine.hpp>
#include <vtx/losses/multi_grained.hpp>
#include <vtx/losses/tight_transformer.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/saved_retriever.hpp>
#include <vtx/samplers/frame_rules.hpp>

namespace vtx {
namespace detail {

template <class... BuiltIn, class Base>
PartFactory<Base> find_part(const Json& description, std::string_view role,
                            std::vector<PartFactory<Base>> known) {
  (known.push_back(PartFactory<Base>::template of<BuiltIn>()), ...);
  const auto kind = member<std::string>(description, role);
  const auto found = std::ranges::find(known, kind, &PartFactory<Base>::kind);
  if (found == known.end()) {
    throw Error(
        "its {} part '{}' is not the library's; pass it to load_retriever from the program that defines it",
        role, kind);
  }
  return *found;
}

// Bits 1 to 4 choose the terms, of which there must be one, and bit 0 the masks.
template <unsigned Bits>
using MultiGrainedOfBits = MultiGrainedWith<MultiGrainedOptions{
    (Bits & 2U) != 0, (Bits & 4U) != 0, (Bits & 8U) != 0, (Bits & 16U) != 0, (Bits & 1U) != 0}>;

VTX_INLINE PartFactory<Similarity> find_similarity(const Json& description,
                                                   std::vector<PartFactory<Similarity>> known) {
  return [&]<unsigned... Variant>(std::integer_sequence<unsigned, Variant...>) {
    return find_part<Cosine, TightTransformer, MultiGrainedOfBits<2 + Variant>...>(description, "similarity",
                                                                                   std::move(known));
  }(std::make_integer_sequence<unsigned, 30>());
}

}  // namespace detail

VTX_INLINE void save_retriever(const Retriever& model, const Path& folder) {
  if (!is_first_rank()) return;
  const RetrieverParts& parts = model.parts();
  write_tensors(folder / "head.safetensors", {state_of(model.head())});
  write_model_description(folder, "retrieval",
                          {{"visual", parts.visual->save_to(folder, "visual")},
                           {"text", parts.text->save_to(folder, "text")},
                           {"language", model.language},
                           {"frames", parts.frames.name},
                           {"temporal", parts.temporal.kind},
                           {"similarity", parts.similarity.kind},
                           {"max_words", parts.max_words},
                           {"projection_width", parts.projection_width}});
}

VTX_INLINE std::shared_ptr<Retriever> load_retriever(const Path& folder, Runtime runtime, OwnParts own) {
  const Json description = read_model_description(folder);
  try {
    if (const auto task = member<std::string>(description, "task"); task != "retrieval") {
      throw Error("it is a model for {}, not retrieval", task);
    }
    const auto frames = member<std::string>(description, "frames");
    const auto own_frames = std::ranges::find(own.frames, frames, &FrameSampling::name);
    const bool projects = member<std::int64_t>(description, "projection_width") != 0;
    auto model = std::make_shared<Retriever>(
        RetrieverParts{
            .visual = open_saved_tower(description, folder, "visual", runtime, load_visual_tower, own.visual),
            .text = open_saved_tower(description, folder, "text", runtime, load_text_tower, own.text),
            .frames = own_frames == own.frames.end() ? parse_frame_sampling(frames) : *own_frames,
            .temporal = detail::find_part<MeanPool, FrameLstm, FrameTransformer>(description, "temporal",
                                                                                 std::move(own.temporal)),
            .similarity = detail::find_similarity(description, std::move(own.similarity)),
            .max_words = static_cast<int>(families::read_size(description, "max_words", 0, 1 << 12)),
            .projection_width =
                projects ? families::read_size(description, "projection_width", 0, 1 << 13) : 0},
        Random{0});
    model->language = member<std::string>(description, "language");
    const Path head = folder / "head.safetensors";
    restore(state_of(model->head()), read_tensors(head).tensors, head.string());
    return model;
  } catch (const Error& failure) {
    throw Error("cannot load the model {}: {}", folder.string(), failure.what());
  }
}

}  // namespace vtx
