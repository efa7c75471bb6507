#include <cmath>
#include <numbers>

#include <vtx/data/toy_sounds.hpp>
#include <vtx/media/sound.hpp>

namespace vtx::detail {

VTX_INLINE const std::array<ToySound, 8>& toy_sounds() {
  static constexpr auto turn = [](double cycles) { return std::sin(2 * std::numbers::pi * cycles); };
  static constexpr auto since = [](double t, double period_s) { return std::fmod(t, period_s); };
  static const std::array<ToySound, 8> sounds{{
      {"dengungan", "a hum", [](double t, double) { return (turn(110 * t) + turn(220 * t)) / 2; }},
      {"siulan", "a whistle", [](double t, double) { return turn(2200 * t + 4 * turn(6 * t)); }},
      {"desisan", "a hiss", [](double, double noise) { return noise; }},
      {"alarm", "an alarm", [](double t, double) { return since(t, 0.3) < 0.15 ? turn(1000 * t) : 0; }},
      {"sirene", "a siren", [](double t, double) { return turn(900 * t + 40 * turn(t)); }},
      {"ketukan", "knocking", [](double t, double noise) { return noise * std::exp(-60 * since(t, 0.25)); }},
      {"kicauan", "chirping",
       [](double t, double) { return turn(3000 * t + 8000 * std::pow(since(t, 0.15), 2)); }},
      {"lonceng", "a bell",
       [](double t, double) { return (turn(600 * t) + turn(1650 * t)) / 2 * std::exp(-4 * since(t, 1)); }},
  }};
  return sounds;
}

VTX_INLINE std::vector<float> play_toy_sound(const ToySound& sound, double length_s, Random random) {
  const double speed = 0.85 + 0.3 * random.uniform(), start_s = random.uniform();
  const double loudness = 0.2 + 0.6 * random.uniform(), background = 0.005 + 0.02 * random.uniform();
  std::vector<float> samples(std::lround(length_s * sound_rate_hz));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const double noise = 2 * random.uniform() - 1;
    samples[i] = loudness * sound.wave(start_s + speed * i / sound_rate_hz, noise) + background * noise;
  }
  return samples;
}

}  // namespace vtx::detail
