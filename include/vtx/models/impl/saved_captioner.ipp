#include <string>

#include <vtx/encoders/families.hpp>
#include <vtx/models/lstm_captioner.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/retrieving_gru.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/vns_gru.hpp>
#include <vtx/models/vslan.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::shared_ptr<Captioner> load_caption_architecture(const Json& description, const Path& folder,
                                                                Runtime runtime) {
  CaptionCorpus corpus;
  if (member_or(description, "corpus", false))
    corpus = from_json<CaptionCorpus>(read_json(folder / caption_corpus_file), caption_corpus_file);
  const auto kind = member<std::string>(description, "architecture");
  if (kind == RetrievingGruCaptioner::architecture)
    return RetrievingGruCaptioner::load(description, std::move(corpus), folder, runtime);
  std::shared_ptr<Captioner> captioner;
  if (kind == VnsGruCaptioner::architecture) captioner = VnsGruCaptioner::load(description, folder, runtime);
  if (kind == VslanCaptioner::architecture) captioner = VslanCaptioner::load(description, folder, runtime);
  if (kind == LstmCaptioner::architecture) captioner = LstmCaptioner::load(description, folder, runtime);
  if (!captioner) throw Error("its architecture '{}' is not one of this release's", kind);
  captioner->corpus = std::move(corpus);
  return captioner;
}

}  // namespace detail

VTX_INLINE std::shared_ptr<Captioner> load_captioner(const Path& folder, Runtime runtime) {
  const Json description = read_model_description(folder);
  try {
    if (const auto task = member<std::string>(description, "task"); task != "captioning") {
      throw Error("it is a model for {}, not captioning", task);
    }
    const auto captioner = detail::load_caption_architecture(description, folder, runtime);
    captioner->network().to(runtime.device);
    captioner->language = member<std::string>(description, "language");
    captioner->choose_language(captioner->language);
    if (const Json* consensus = find_member(description, "consensus"))
      captioner->select_by_consensus(from_json<ConsensusOptions>(*consensus, "consensus"));
    captioner->beams = static_cast<int>(families::read_size(description, "beams", 0, max_beams));
    captioner->rules.max_tokens =
        static_cast<int>(families::read_size(description, "max_tokens", 0, max_caption_tokens));
    return captioner;
  } catch (const Error& failure) {
    throw Error("cannot load the model {}: {}", folder.string(), failure.what());
  }
}

}  // namespace vtx
