#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <vtx/data/dataset.hpp>
#include <vtx/kernels/runtime.hpp>
#include <vtx/nn/tensor_cache.hpp>
#include <vtx/report/results.hpp>
#include <vtx/samplers/frame_sampler.hpp>

namespace vtx {

/// What a user adds to, or puts in place of, a captioner's towers.
struct InputSources {
  std::string motion = {};
  std::vector<Path> visual_features = {}, semantic_features = {};
  Path word_vectors = {};
};

/// What a table hands to one of its rows.
struct RowContext {
  Dataset dataset;
  Runtime runtime;
  TensorCache cache;
  std::uint64_t seed;
  std::string visual, text;   ///< from --visual and --text; empty for the row's own towers
  JsonObject settings;        ///< the row's, after --set
  int examples = 0;           ///< how many test queries or clips to show with the model's answers
  Path folder = {};           ///< the row's own
  std::string identity = {};  ///< of the program, the data and all of the above
  Path data_folder = {};      ///< for the same clips' captions in another language
  InputSources sources = {};
  Path checkpoint_folder = {};                ///< of all rows, kept until the table is done
  Path init = {};                             ///< from --init: a saved model to start from
  std::vector<Path> other_data_folders = {};  ///< from --train and --test
  std::int64_t checkpoint_every = 0;          ///< updates; 0 leaves it to the clock
  JsonObject assigned = {};                   ///< those of `settings` that the user chose
  std::optional<FrameSampling> frames = {};   ///< from --frames, in place of the recipe's sampler
  DatasetOptions data_options = {};  ///< with which --data was read, for a row that reads another folder
};

/// Roughly how long one run of a row takes.
struct TimeEstimate {
  double own_s = 0;
  /// Work that later rows and seeds find in the cache, such as one tower's features. Each name counts once.
  std::map<std::string, double> shared_s = {};
};

/// For `Row::altered`: a row of single towers, in a table whose other rows read --visual and --text as lists.
inline void first_towers(RowContext& context) {
  for (std::string* list : {&context.visual, &context.text}) *list = list->substr(0, list->find(','));
}

/// A paper's figures for a row, on the scale of the printed table.
struct Published {
  std::optional<double> t2v_r1, t2v_r5, t2v_r10, t2v_median_rank, t2v_mean_rank;
  std::optional<double> v2t_r1, v2t_r5, v2t_r10, v2t_median_rank, v2t_mean_rank;
  std::optional<double> bleu4, meteor_en, rouge_l, cider_d;
};

/// One line of a table, with its policies erased.
struct Row {
  std::string name;
  std::string visual, text;  ///< the checkpoints that its types name
  JsonObject settings;       ///< all that --set can change, with the defaults
  /// Adds whatever would stop `run`, such as a wrong checkpoint. It must be quick: all rows are checked
  /// first.
  std::function<void(const RowContext&, Problems&)> check;
  /// Trains, saves to `folder`/model and returns test metrics. In the details, "protocol" becomes a note
  /// under the table and "examples" are lines shown after it. "warnings" are notes too, and so is
  /// "departures" beside published figures. A sweep needs what `record_validation` adds.
  std::function<RowResult(const RowContext&)> run;
  Published paper = {};
  bool takes_sources = false;   ///< whether it reads RowContext::sources
  bool takes_features = false;  ///< whether it reads their `visual_features`, though no others
  bool takes_init = false;      ///< whether it reads RowContext::init
  bool uses_seed = true;        ///< if not, it runs once whatever --seeds says
  /// Optional and quick. It is called after `check`.
  std::function<TimeEstimate(const RowContext&)> estimate = {};

  /// Shown beside our figures when the dataset is the paper's.
  Row published(const Published& figures) && {
    paper = figures;
    return std::move(*this);
  }

  /// For a row that draws nothing at random, such as one without training.
  Row without_seeds() && {
    uses_seed = false;
    return std::move(*this);
  }

  /// The row on other data or towers than the table's: `alter` changes each context before the row sees it.
  Row altered(const std::function<void(RowContext&)>& alter) && {
    const auto wrap = [&](auto& stage) {
      if (!stage) return;
      stage = [inner = std::move(stage), alter](RowContext context, auto&... rest) {
        alter(context);
        return inner(context, rest...);
      };
    };
    wrap(check);
    wrap(estimate);
    wrap(run);
    return std::move(*this);
  }
};

/// Specialised for each family of models, with `template <class Recipe> static Row build(std::string name)`.
template <class Family>
struct RowBuilder;

/// `Recipe` is a struct of policy aliases. Its `Model` decides which others it needs.
template <class Recipe>
Row row(std::string name) {
  if constexpr (requires { typename Recipe::Model::Family; }) {
    return RowBuilder<typename Recipe::Model::Family>::template build<Recipe>(std::move(name));
  } else {
    static_assert(false, "a recipe needs a model, as in `using Model = DualEncoder<clip::ViTB32, MeanPool>`");
  }
}

}  // namespace vtx
