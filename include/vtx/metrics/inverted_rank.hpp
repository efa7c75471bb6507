#pragma once

#include <cstdint>
#include <span>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>

namespace vtx {

/// TRECVID's measure of video-to-text matching, `v2t_mir`, from `scores` [texts, videos]. Caption set k holds
/// each video's k-th text, and there are as many sets as the video with the fewest has texts. Each video
/// ranks a set's captions, a tie going to the wrong one. The result is the mean of 1/rank over videos and
/// sets.
double mean_inverted_rank(const xt::xtensor<float, 2>& scores, std::span<const std::int64_t> video_of_text);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/inverted_rank.ipp>
#endif
