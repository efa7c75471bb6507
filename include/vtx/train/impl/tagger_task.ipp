#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include <vtx/kernels/device.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/text/vocabulary.hpp>
#include <vtx/train/tagger_task.hpp>

namespace vtx {
namespace detail {

VTX_INLINE at::Tensor keyword_loss(const at::Tensor& probabilities, const at::Tensor& labels) {
  const at::Tensor of_truth =
      at::where(upload(labels, probabilities.device()) > 0, probabilities, 1 - probabilities);
  return -(of_truth + 1e-6).log().sum(1).mean();
}

}  // namespace detail

VTX_INLINE at::Tensor keyword_labels(std::span<const Sample> samples, const Words& keywords) {
  const Vocabulary numbers(keywords);
  const at::Tensor seen = at::zeros({std::ssize(samples), numbers.size()});
  auto* row = seen.data_ptr<float>();
  for (const Sample& sample : samples) {
    for (const std::string& caption : sample.captions) {
      for (const std::int64_t id : numbers.encode(caption, static_cast<int>(caption.size()))) row[id] = 1;
    }
    row += numbers.size();
  }
  return seen.slice(1, Vocabulary::first_word).contiguous();
}

VTX_INLINE TaggerTask::TaggerTask(ConceptTagger& tagger, LabelledClips train, LabelledClips validation)
    : tagger_(tagger),
      train_(std::move(train)),
      validation_(std::move(validation)),
      order_(train_.features.size(0)) {
  tagger.standardise_on(train_.features);
}

VTX_INLINE std::int64_t TaggerTask::batches_in(int /*epoch*/) const {
  return (std::ssize(order_) + batch_size - 1) / batch_size;
}

VTX_INLINE void TaggerTask::begin_epoch(int /*epoch*/, Random random) {
  std::ranges::iota(order_, 0);
  random.shuffle(order_);
}

VTX_INLINE at::Tensor TaggerTask::loss(std::int64_t batch, Random random) {
  const std::int64_t first = batch * batch_size;
  const auto clips = std::span(order_).subspan(first, std::min(batch_size, std::ssize(order_) - first));
  std::vector<Random> keys;
  for (const std::int64_t clip : clips) keys.push_back(random.fork(clip));
  const at::Tensor rows = index_tensor(clips, train_.features);
  return detail::keyword_loss(tagger_.probabilities(train_.features.index_select(0, rows), {dropout, keys}),
                              train_.labels.index_select(0, rows));
}

VTX_INLINE JsonObject TaggerTask::validate() {
  const at::Tensor probabilities = tagger_.probabilities(validation_.features);
  return {{"loss", detail::keyword_loss(probabilities, validation_.labels).item<double>()}};
}

}  // namespace vtx
