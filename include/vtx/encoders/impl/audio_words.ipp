#include <algorithm>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/encoders/audio_words.hpp>
#include <vtx/encoders/encode_clips.hpp>
#include <vtx/media/mfcc.hpp>
#include <vtx/media/sound.hpp>
#include <vtx/nn/kmeans.hpp>

namespace vtx {
namespace detail {

VTX_INLINE at::Tensor mfcc_tensor(std::span<const float> sound) {
  const auto features = mfcc(sound);
  at::Tensor windows = at::empty({std::ssize(features)});
  std::ranges::copy(features.storage(), windows.data_ptr<float>());
  return windows.view({static_cast<std::int64_t>(features.shape(0)), mfcc_width});
}

VTX_INLINE at::Tensor cached_mfcc(const Clip& clip, const TensorCache& cache) {
  // The coefficients of a fixed noise, so that an edit to their code finds no old entry.
  static const std::string method = [] {
    const at::Tensor noise = random_normal({sound_rate_hz / 10}, Random{0});
    return "mfcc " +
           fingerprint({{"probe", mfcc_tensor(std::span(noise.const_data_ptr<float>(), noise.numel()))}});
  }();
  const std::string key = method + clip_identity(clip);
  if (const auto hit = cache.get(key)) return hit->at("windows").clone();
  at::Tensor windows = mfcc_tensor(read_sound(clip));
  if (windows.size(0) > 0) cache.put(key, {{"windows", windows}});
  return windows;
}

// The rows that `summarise` makes of each clip's MFCC, in order, on all cores and ranks. Those of a clip in
// `problems` are NaN.
VTX_INLINE at::Tensor summarise_sounds(std::span<const Sample> samples, const TensorCache& cache,
                                       Problems& problems,
                                       const std::function<at::Tensor(const at::Tensor&)>& summarise) {
  const auto own = own_share(std::ssize(samples)).of(samples);
  const at::Tensor failed = summarise(at::empty({0, mfcc_width})) * std::numeric_limits<float>::quiet_NaN();
  std::vector<at::Tensor> rows(own.size() + 1, failed.slice(0, 0, 0));  // one more, as there may be no clip
  Problems unreadable;
  Progress progress("Reading sound", std::ssize(own), "clips");
  infer_in_parallel(std::ssize(own), [&](std::int64_t i) {
    rows[i] = failed;
    unreadable.collect([&] { rows[i] = summarise(cached_mfcc(own[i].clip, cache)); });
    progress.advance();
  });
  gather_problems(unreadable, problems);
  return gather_rows(at::cat(rows));
}

}  // namespace detail

VTX_INLINE AudioWords::AudioWords(std::int64_t words)
    : scaling_(register_module("scaling", std::make_shared<FeatureScaling>(mfcc_width))),
      centres_(register_buffer("centres", at::zeros({words, mfcc_width}))) {}

VTX_INLINE void AudioWords::fit(std::span<const Sample> samples, const TensorCache& cache, Random random) {
  const std::int64_t each = 1 + 100 * size() / std::max<std::int64_t>(std::ssize(samples), 1);
  Problems problems;
  const at::Tensor windows = detail::summarise_sounds(samples, cache, problems, [&](const at::Tensor& all) {
    return all.slice(0, 0, all.size(0), std::max<std::int64_t>(all.size(0) / each, 1)).clone();
  });
  problems.throw_if_any("The training split");
  if (windows.size(0) < size()) {
    throw Error("the training clips give {} windows of sound, too few for {} audio words; lower audio_words",
                windows.size(0), size());
  }
  scaling_->fit(windows, Scaling::standard);
  centres_.copy_(k_means(scaling_->forward(windows), size(), random));
  for (const at::Tensor& buffer : buffers()) copy_from_first_rank(buffer);
}

VTX_INLINE at::Tensor AudioWords::histograms(std::span<const Sample> samples, const TensorCache& cache,
                                             Problems& problems) const {
  return detail::summarise_sounds(samples, cache, problems, [&](const at::Tensor& windows) {
    const at::Tensor counts = at::bincount(nearest_centres(scaling_->forward(windows), centres_), {}, size());
    return counts.unsqueeze(0) / std::max<std::int64_t>(windows.size(0), 1);
  });
}

}  // namespace vtx
