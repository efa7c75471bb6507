#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/encoders/video_streams.hpp>
#include <vtx/models/vslan_network.hpp>
#include <vtx/nn/feature_scaling.hpp>
#include <vtx/text/vocabulary.hpp>

namespace vtx {

inline constexpr std::int64_t max_vslan_width = 1 << 12;

/// VSLAN from raw video or imported features. Each stream is standardised by the training clips' statistics.
class VslanCaptioner : public Captioner {
 public:
  static constexpr std::string_view architecture = "vslan";

  /// The streams and the vocabulary settle their own parts of `shape`.
  VslanCaptioner(VideoStreams streams, Vocabulary vocabulary, VslanShape shape, at::ScalarType dtype,
                 Random random);
  static std::shared_ptr<VslanCaptioner> load(const Json& description, const Path& folder, Runtime runtime);

  /// Both take what the streams read.
  void scale_on(const ClipStreams& training);
  ClipStreams scaled(ClipStreams clips) const;

  ClipStreams read(std::span<const Sample> samples, const TensorCache& cache) const override;
  ClipStreams read(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const override;
  CaptionNetwork& network() const override { return *network_; }
  std::vector<std::int64_t> tokens_of(std::string_view caption) const override;
  std::string text_of(std::span<const std::int64_t> tokens) const override;

 private:
  JsonObject save_parts(const Path& folder) const override;

  VideoStreams streams_;
  Vocabulary vocabulary_;
  Module all_;
  std::vector<std::shared_ptr<FeatureScaling>> scalings_;
  std::shared_ptr<VslanNetwork> network_;
};

/// A recipe's Model: its streams, in the order in which they are stacked.
template <class... Streams>
struct Vslan {
  using Family = VslanCaptioner;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/models/impl/vslan.ipp>
#endif
