#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/experiment/caption_row.hpp>
#include <vtx/models/vslan.hpp>

namespace vtx {

/// The defaults are our reconstruction's, for MSVD. A recipe changes them with `static inline const
/// VslanOptions options{…}`, and a user with --set.
struct VslanOptions {
  /// Which of the Model's streams to stack, by their numbers from 1. By default all, in order.
  std::vector<int> streams = {};
  int epochs = 10;  ///< before the shared loss
  int batch_size = 64;
  int captions_together = 1;  ///< of one clip in a batch, which share its pass through the encoder
  double learning_rate = 1e-4;
  /// Warms the rate up, lets it fall to zero and keeps the last epoch, rather than the best on validation.
  bool anneal = false;
  double max_gradient_norm = 10;
  double dropout = 0.5;
  std::int64_t width = 1024, heads = 8;
  std::int64_t syntax_width = 512, tag_width = 128, latent_width = 64;
  double tag_temperature = 1, plan_dropout = 0.5;  ///< as in SyntaxShape
  std::string treebank = {};  ///< CoNLL-U in the captions' language, from which the tagger learns
  int vocabulary_size = 9657;
  int max_words = 25;
  int beams = 5;
  int diverse_captions = 5;  ///< of each test clip, for mBLEU-4 and Div-n; 0 for none
};

/// A stream's type as a value.
struct NamedStream {
  std::string_view checkpoint;
  std::function<std::shared_ptr<VisualTower>(const Repository&, Runtime)> load;
  StreamView view = StreamView::frames;

  template <VisualTowerPolicy Stream>
  static NamedStream of() {
    NamedStream stream{Stream::checkpoint, Stream::load};
    if constexpr (requires { Stream::view; }) stream.view = Stream::view;
    return stream;
  }
};

Row vslan_row(std::string name, const std::vector<NamedStream>& streams, const CaptionPolicies& policies,
              const VslanOptions& defaults);

template <>
struct RowBuilder<VslanCaptioner> {
  template <class Recipe>
  static Row build(std::string name) {
    VslanOptions defaults;
    if constexpr (requires { Recipe::options; }) defaults = Recipe::options;
    return vslan_row(std::move(name), streams_of(typename Recipe::Model()), CaptionPolicies::of<Recipe>(),
                     defaults);
  }

 private:
  template <class... Streams>
  static std::vector<NamedStream> streams_of(Vslan<Streams...> /*model*/) {
    if constexpr (sizeof...(Streams) > 0 && (VisualTowerPolicy<Streams> && ...)) {
      return {NamedStream::of<Streams>()...};
    } else {
      static_assert(false, "Vslan takes streams, as in Vslan<ViTB16, ChangesOf<ViTB16>, ClassesOf<ViTB16>>");
    }
  }
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/experiment/impl/vslan_row.ipp>
#endif
