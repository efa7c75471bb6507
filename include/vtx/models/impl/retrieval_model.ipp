#include <algorithm>

#include <vtx/cluster/collectives.hpp>
#include <vtx/models/retrieval_model.hpp>

namespace vtx {

VTX_INLINE xt::xtensor<float, 2> score_samples(const RetrievalModel& model, std::span<const Sample> samples,
                                               const TensorCache& cache) {
  Problems problems;
  const Encoded clips = model.embed(samples, cache, problems);
  problems.throw_if_any("This split");

  const std::vector<std::string> captions = captions_of(samples);
  auto all = xt::xtensor<float, 2>::from_shape({captions.size(), samples.size()});
  const at::Tensor target = at::from_blob(all.data(), {std::ssize(captions), clips.size()});
  constexpr std::int64_t chunk = 1024;  // bounds the memory of the captions' token vectors
  const Share own = own_share(std::ssize(captions));
  for (std::int64_t first = own.first; first < own.last; first += chunk) {
    const Alone alone;
    const std::int64_t count = std::min(chunk, own.last - first);
    target.narrow(0, first, count)
        .copy_(model.scores(model.embed(std::span(captions).subspan(first, count), cache), clips));
  }
  complete_rows(target, own.size());
  return all;
}

}  // namespace vtx
