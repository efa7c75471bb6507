#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <boost/describe/enum.hpp>

#include <vtx/data/sample.hpp>
#include <vtx/encoders/towers.hpp>
#include <vtx/kernels/ragged.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

inline constexpr int max_video_streams = 64, max_imported_items = 64;

/// What a stream takes from a tower: its vectors, its classifier's logits of them, or the difference from
/// each to the next.
enum class StreamView { frames, classes, changes };
BOOST_DESCRIBE_ENUM(StreamView, frames, classes, changes)

/// Streams as types. A visual tower alone stands for its frames.
template <VisualTowerPolicy Visual>
struct ClassesOf : Visual {
  static constexpr StreamView view = StreamView::classes;
};

template <VisualTowerPolicy Visual>
struct ChangesOf : Visual {
  static constexpr StreamView view = StreamView::changes;
};

struct StreamSource {
  std::string name;  ///< of the tower or the file; streams with the same one share its features
  std::function<std::shared_ptr<VisualTower>()> open;
  StreamView view = StreamView::frames;
};

/// A clip as several sequences of vectors, each from a frozen tower or from imported features. A clip's
/// sequences do not depend on the other clips.
class VideoStreams {
 public:
  VideoStreams(std::span<const StreamSource> sources, FrameSampling frames);
  /// Opens what `save_to` described.
  VideoStreams(const Json& description, const Path& folder, Runtime runtime);
  Json save_to(const Path& folder) const;

  std::vector<std::int64_t> widths() const;

  /// For each stream, a sequence for each sample. That of a clip in `problems` is empty. Imported sequences
  /// are thinned evenly to `max_imported_items`.
  std::vector<Ragged> read(std::span<const Sample> samples, const TensorCache& cache,
                           Problems& problems) const;
  /// For videos from outside a dataset. Throws if a stream is imported.
  std::vector<Ragged> read(std::span<const Clip> clips, const TensorCache& cache, Problems& problems) const;

 private:
  struct Stream {
    std::size_t tower = 0;
    StreamView view = StreamView::frames;
  };

  void check() const;

  std::vector<std::shared_ptr<VisualTower>> towers_;
  std::vector<Stream> streams_;
  FrameSampling frames_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/video_streams.ipp>
#endif
