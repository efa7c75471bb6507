#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <memory>
#include <numbers>
#include <numeric>

#include <vtx/core/error.hpp>
#include <vtx/media/ffmpeg.hpp>
#include <vtx/media/mfcc.hpp>
#include <vtx/media/sound.hpp>

#ifdef VTX_WITH_FFMPEG

extern "C" {
#include <libavutil/tx.h>
}

namespace vtx {
namespace detail {

/// From one window of sound to its coefficients.
class MelCepstrum {
 public:
  static constexpr std::size_t window = sound_rate_hz / 40, hop = sound_rate_hz / 100;

  MelCepstrum() {
    constexpr double pi = std::numbers::pi, lifter = 22;
    constexpr float scale = 1;
    AVTXContext* context = nullptr;
    av_check(av_tx_init(&context, &transform_, AV_TX_FLOAT_RDFT, 0, points, &scale, AV_TX_UNALIGNED),
             "the Fourier transform cannot be set up");
    context_.reset(context);
    for (std::size_t i = 0; i < window; ++i) taper_[i] = 0.54 - 0.46 * std::cos(2 * pi * i / (window - 1));
    // Even steps of mel = 2595·log₁₀(1 + f/700), from 0 to half the rate.
    for (std::size_t i = 0; i < corners_.size(); ++i) {
      const double hz = 700 * (std::pow(1 + sound_rate_hz / 2.0 / 700, i / (filters + 1.0)) - 1);
      corners_[i] = static_cast<int>((points + 1) * hz / sound_rate_hz);
    }
    for (std::size_t k = 0; k < mfcc_coefficients; ++k) {
      const double gain = std::sqrt(2.0 / filters) * (1 + lifter / 2 * std::sin(pi * k / lifter));
      for (int m = 0; m < filters; ++m) cosines_[k][m] = gain * std::cos(pi * k * (m + 0.5) / filters);
    }
  }

  void operator()(std::span<const float> sound, std::size_t start, std::span<float> coefficients) const {
    constexpr double emphasis = 0.97;
    std::array<float, points> samples{};
    for (std::size_t i = start; i < std::min(start + window, sound.size()); ++i)
      samples[i - start] = (sound[i] - (i > 0 ? emphasis * sound[i - 1] : 0)) * taper_[i - start];
    std::array<std::complex<float>, bins> spectrum;
    transform_(context_.get(), spectrum.data(), samples.data(), sizeof(float));
    std::array<double, bins> power;
    std::ranges::transform(spectrum, power.begin(),
                           [](std::complex<double> z) { return std::norm(z) / points; });

    std::array<double, filters> bands;
    for (int m = 0; m < filters; ++m) {
      const int left = corners_[m], peak = corners_[m + 1], right = corners_[m + 2];
      double sum = 0;
      for (int bin = left; bin < peak; ++bin) sum += power[bin] * (bin - left) / (peak - left);
      for (int bin = peak; bin < right; ++bin) sum += power[bin] * (right - bin) / (right - peak);
      bands[m] = log_of(sum);
    }
    coefficients[0] = log_of(std::reduce(power.begin(), power.end()));
    for (std::size_t k = 1; k < mfcc_coefficients; ++k)
      coefficients[k] = std::inner_product(bands.begin(), bands.end(), cosines_[k].begin(), 0.0);
  }

 private:
  static constexpr int points = 512, bins = points / 2 + 1, filters = 26;
  struct TransformDeleter {
    void operator()(AVTXContext* context) const { av_tx_uninit(&context); }
  };

  static double log_of(double energy) {
    return std::log(std::max(energy, std::numeric_limits<double>::epsilon()));
  }

  std::unique_ptr<AVTXContext, TransformDeleter> context_;
  av_tx_fn transform_ = nullptr;
  std::array<double, window> taper_{};
  std::array<int, filters + 2> corners_{};
  std::array<std::array<double, filters>, mfcc_coefficients> cosines_{};
};

}  // namespace detail

VTX_INLINE xt::xtensor<float, 2> mfcc(std::span<const float> sound) {
  constexpr std::size_t window = detail::MelCepstrum::window, hop = detail::MelCepstrum::hop;
  const std::size_t windows =
      sound.empty() ? 0 : 1 + (std::max(sound.size(), window) - window + hop - 1) / hop;
  auto features = xt::xtensor<float, 2>::from_shape({windows, mfcc_width});
  const detail::MelCepstrum cepstrum;
  for (std::size_t i = 0; i < windows; ++i) cepstrum(sound, i * hop, {&features(i, 0), mfcc_coefficients});

  // The least-squares slope over two windows on either side, of which the first and last repeat.
  const auto last = static_cast<std::int64_t>(windows) - 1;
  for (const std::size_t first : {0UZ, mfcc_coefficients}) {
    for (std::int64_t i = 0; i <= last; ++i) {
      for (std::size_t k = first; k < first + mfcc_coefficients; ++k) {
        const auto at = [&](int step) { return features(std::clamp<std::int64_t>(i + step, 0, last), k); };
        features(i, k + mfcc_coefficients) = (at(1) - at(-1) + 2 * (at(2) - at(-2))) / 10;
      }
    }
  }
  return features;
}

}  // namespace vtx

#else

VTX_INLINE xt::xtensor<float, 2> vtx::mfcc(std::span<const float>) {
  throw_missing_component("FFMPEG", "Analysing sound");
}

#endif
