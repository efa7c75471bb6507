#include <string>

#include <vtx/encoders/families.hpp>
#include <vtx/models/model_folder.hpp>
#include <vtx/models/saved_captioner.hpp>
#include <vtx/models/vns_gru.hpp>

namespace vtx {

VTX_INLINE std::shared_ptr<Captioner> load_captioner(const Path& folder, Runtime runtime) {
  const Json description = read_model_description(folder);
  try {
    if (const auto task = member<std::string>(description, "task"); task != "captioning") {
      throw Error("it is a model for {}, not captioning", task);
    }
    if (const auto kind = member<std::string>(description, "architecture");
        kind != VnsGruCaptioner::architecture) {
      throw Error("its architecture '{}' is not one of this release's", kind);
    }
    const std::shared_ptr<Captioner> captioner = VnsGruCaptioner::load(description, folder, runtime);
    captioner->language = member<std::string>(description, "language");
    captioner->beams = static_cast<int>(families::read_size(description, "beams", 0, max_beams));
    captioner->rules.max_tokens =
        static_cast<int>(families::read_size(description, "max_tokens", 0, max_caption_tokens));
    return captioner;
  } catch (const Error& failure) {
    throw Error("cannot load the model {}: {}", folder.string(), failure.what());
  }
}

}  // namespace vtx
