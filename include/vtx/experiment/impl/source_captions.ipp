#include <vtx/data/captions.hpp>
#include <vtx/experiment/other_languages.hpp>
#include <vtx/experiment/source_captions.hpp>

namespace vtx {

VTX_INLINE SourceCaptions::SourceCaptions(const RowContext& context, const std::string& language,
                                          std::span<const Sample> translated) {
  if (language.empty() || language_code(language) == context.dataset.language) {
    for (const Sample& sample : translated) samples.push_back({sample.id, sample.clip, {}});
  } else {
    samples = captioned_in(context, language, translated);
  }
  std::int64_t first = 0;
  for (std::size_t clip = 0; clip < samples.size(); ++clip) {
    const auto count = std::ssize(translated[clip].captions), own = std::ssize(samples[clip].captions);
    for (std::int64_t i = 0; i < count; ++i) indices.push_back(count == own ? first + i : -1);
    first += own;
  }
}

}  // namespace vtx
