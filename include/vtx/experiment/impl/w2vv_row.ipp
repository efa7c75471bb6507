#include <algorithm>
#include <array>
#include <format>
#include <span>
#include <vector>

#include <ATen/ATen.h>

#include <vtx/cluster/collectives.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/experiment/caption_stages.hpp>
#include <vtx/experiment/retrieval_result.hpp>
#include <vtx/experiment/settings.hpp>
#include <vtx/experiment/training.hpp>
#include <vtx/experiment/training_clips.hpp>
#include <vtx/experiment/w2vv_row.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/media/sound.hpp>
#include <vtx/metrics/inverted_rank.hpp>
#include <vtx/metrics/rank_fusion.hpp>
#include <vtx/nn/rms_prop.hpp>
#include <vtx/text/sentence_vocabulary.hpp>
#include <vtx/train/w2vv_task.hpp>

namespace vtx {
namespace detail {

inline constexpr const char* w2vv_metric = "v2t_mir";

// The settings that only some rows have.
struct W2vvExtras {
  int audio_words = 0;
  double audio_weight = 1;  // against one tower's
  double first_weight = 1;  // of the first network's cosine, against each other's
};

VTX_INLINE ScoreMatrix as_score_matrix(const at::Tensor& scores) {
  auto matrix = ScoreMatrix::from_shape(
      {static_cast<std::size_t>(scores.size(0)), static_cast<std::size_t>(scores.size(1))});
  at::from_blob(matrix.data(), scores.sizes()).copy_(scores);
  return matrix;
}

// One run of a row.
class W2vvRun {
 public:
  W2vvRun(const W2vvRecipe& recipe, const RowContext& context)
      : recipe_(recipe),
        context_(context),
        inputs_(recipe.inputs, context),
        options_(read_settings<W2vvOptions>(context.settings)),
        extras_(read_settings<W2vvExtras>(context.settings)) {}

  void check(Problems& problems) const {
    const JsonObject& settings = context_.settings;
    for (const char* key : {"batch_size", "min_count", "plateau"}) require_setting(settings, key, 1, 1 << 16);
    for (const char* key : {"hidden_width", "gru_width", "word_width"})
      require_setting(settings, key, 1, 1 << 13);
    for (const char* key : {"epochs", "patience", "learning_rate"}) require_setting(settings, key, 0, 1e5);
    require_setting(settings, "decay", 0, 1);
    require_setting(settings, "dropout", 0, 0.99);
    require_setting(settings, "max_gradient_norm", 1e-6, 1e12);
    if (recipe_.fusion == Fusion::scores) require_setting(settings, "first_weight", 1e-3, 1e3);
    inputs_.check(problems);
    if (recipe_.audio_words == 0) return;
    require_setting(settings, "audio_words", 1, max_audio_words);
    require_setting(settings, "audio_weight", 1e-3, 1e3);
    problems.collect([&] {
      const auto is_silent = [](const Sample& sample) { return read_sound(sample.clip).empty(); };
      if (std::ranges::all_of(context_.dataset[Split::train], is_silent))
        throw Error("no training clip has a sound track; leave out the rows with audio by --rows");
    });
  }

  RowResult run() const {
    const Dataset& dataset = context_.dataset;
    const SentenceVocabulary words =
        sentence_vocabulary(captions_of(dataset[Split::train]), dataset.language, options_.min_count);
    W2vvRetriever model(inputs_.sources(), Vocabulary(words.words));
    model.language = dataset.language;
    if (extras_.audio_words > 0) {
      model.audio = std::make_shared<AudioWords>(extras_.audio_words);
      model.audio->fit(dataset[Split::train], context_.cache, Random{context_.seed}.fork("audio"));
    }
    Problems problems;
    const W2vvClips train = model.read(dataset[Split::train], context_.cache, problems),
                    validation = model.read(dataset[Split::validation], context_.cache, problems);
    problems.throw_if_any(dataset.name);

    JsonObject details = train_members(model, words, train, validation);
    if (recipe_.fusion != Fusion::early && model.members.size() == 1)
      add_row_warning(details, "one source of features leaves nothing to fuse; name two, as in --visual A,B");
    if (recipe_.inputs.tags.count() > 0) details["tag_weights"] = refine(model, train, validation);
    record_validation(details, w2vv_metric, result_on(model, Split::validation).metrics);
    RowResult result = result_on(model, Split::test, std::move(details));
    if (recipe_.fusion == Fusion::ranks) return result;
    result.model = context_.folder / "model";
    model.save(*result.model);
    record_training_clips(*result.model, dataset[Split::train]);
    return result;
  }

 private:
  // Returns the last network's details.
  JsonObject train_members(W2vvRetriever& model, const SentenceVocabulary& words, const W2vvClips& train,
                           const W2vvClips& validation) const {
    const at::Tensor vectors = recipe_.scales.mean || recipe_.scales.gru
                                   ? inputs_.word_vectors(model.vocabulary, options_.word_width)
                                   : at::zeros({model.vocabulary.size(), 1});
    const MultiScaleShape sentence{recipe_.scales,      words.frequent_content, words.frequent,
                                   vectors.size(1),     options_.gru_width,     options_.hidden_width,
                                   recipe_.common_space};
    const int count = recipe_.fusion == Fusion::early ? 1 : static_cast<int>(train.video.blocks.size());
    JsonObject details;
    for (int i = 0; i < count; ++i) {
      W2vvRetriever::Member& member = model.members.emplace_back();
      if (recipe_.fusion != Fusion::early) member.source = i;
      member.weight = (i == 0 ? extras_.first_weight : 1) / (extras_.first_weight + count - 1);

      const std::vector<at::Tensor> blocks = member.blocks_of(train);
      const at::Tensor clips = at::cat(blocks, 1);
      const bool rectified = !recipe_.common_space && clips.min().item<float>() >= 0;
      member.network = std::make_shared<W2vvNetwork>(
          W2vvShape{sentence, clips.size(1), recipe_.common_space, rectified}, vectors,
          dtype_of(context_.runtime.precision), Random{context_.seed}.fork("model").fork(i));
      std::vector<double> weights(blocks.size(), 1);
      if (model.audio) weights.back() = extras_.audio_weight;
      member.network->scale_on(blocks, weights);
      member.network->to(context_.runtime.device);
      details = train_network(*member.network, pairs_of(model, Split::train, clips),
                              pairs_of(model, Split::validation, at::cat(member.blocks_of(validation), 1)),
                              count > 1 ? std::format("network-{}", i + 1) : "");
    }
    return details;
  }

  W2vvPairs pairs_of(const W2vvRetriever& model, Split split, const at::Tensor& clips) const {
    W2vvPairs pairs{clips, model.tokenize(captions_of(context_.dataset[split]))};
    for (const Sample& sample : context_.dataset[split])
      pairs.captions_per_clip.push_back(std::ssize(sample.captions));
    return pairs;
  }

  // The first rank's, since the rate follows them.
  JsonObject validate(const W2vvNetwork& network, const W2vvPairs& pairs) const {
    const std::string figures = from_first_rank([&] {
      constexpr std::int64_t chunk = 512;
      const at::Tensor clips = unit_length(network.clip_vectors(pairs.clips));
      std::vector<at::Tensor> rows;
      for (std::int64_t first = 0; first < pairs.sentences.size(); first += chunk) {
        const Ragged own = pairs.sentences.slice(first, std::min(first + chunk, pairs.sentences.size()));
        rows.push_back(kernels::matmul(unit_length(network.sentence_vectors(own)), clips.t()));
      }
      const ScoreMatrix scores = as_score_matrix(at::cat(rows));
      const auto owners = caption_owners(context_.dataset[Split::validation]);
      JsonObject metrics = recipe_.metrics(rank_retrieval(scores, owners));
      metrics[w2vv_metric] = mean_inverted_rank(scores, owners);
      return format_json(metrics);
    });
    return parse_json(figures, "the validation figures").as_object();
  }

  JsonObject train_network(W2vvNetwork& network, const W2vvPairs& train, const W2vvPairs& validation,
                           const std::string& stage) const {
    W2vvTask task(network, train, {recipe_.loss, options_.batch_size, options_.dropout},
                  [&] { return validate(network, validation); });
    RmsProp optimizer({{trainable_state_of(network), options_.learning_rate}});
    // Of nothing whose rounding depends on the threads. The loss is known by its value on fixed vectors.
    const at::Tensor probe = random_normal({2, 8, 4}, Random{0});
    const TensorMap given{{"clips", train.clips},
                          {"words", train.sentences.rows},
                          {"validation", validation.clips},
                          {"loss", recipe_.loss(probe[0], probe[1])},
                          {"start", network.named_parameters()["linear.weight"]}};
    const std::string identity = fingerprint(format_json(
        JsonArray{fingerprint(given), to_json(network.shape()), to_json(options_), extras_.audio_weight,
                  context_.seed, context_.text.empty() ? recipe_.inputs.text.checkpoint : context_.text}));
    return fit_row(context_, network, task, optimizer, w2vv_metric,
                   {.epochs = options_.epochs,
                    .max_gradient_norm = options_.max_gradient_norm,
                    .schedule = exponential_decay(1, 1),
                    .selection = select_by(w2vv_metric),
                    .identity = identity,
                    .checkpoint_gap_s = 20,
                    .patience = options_.patience,
                    .shared = {options_.epochs, checkpoint_path(context_, identity), identity},
                    .adapt = halve_on_plateau(w2vv_metric, options_.plateau, 3, options_.decay)},
                   stage);
  }

  // Gives the model tags. Each source in turn gets the weight that is best on validation, which may be 0.
  JsonArray refine(W2vvRetriever& model, const W2vvClips& train, const W2vvClips& validation) const {
    const auto& samples = context_.dataset[Split::validation];
    const auto owners = caption_owners(samples);
    ScoreMatrix unrefined = score_samples(model, samples, context_.cache);
    const at::Tensor scores = at::from_blob(unrefined.data(), {std::ssize(owners), std::ssize(samples)});
    model.tags = inputs_.fit_tags(model.sources, train.video, validation.video);
    const at::Tensor shares = model.tags->shares(captions_of(samples)),
                     confidences = model.tags->by_source(validation.video);
    JsonArray chosen;
    for (std::int64_t source = 0; source < confidences.size(0); ++source) {
      const at::Tensor match = shares.mm(confidences[source].t());
      const std::string found = from_first_rank([&] {
        constexpr std::array weights{0.0, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6};
        return format_json(std::ranges::max(weights, {}, [&](double weight) {
          return mean_inverted_rank(as_score_matrix(scores + weight * match), owners);
        }));
      });
      const auto weight = parse_json(found, "a weight").to_number<double>();
      scores.add_(match, weight);
      model.tags->weights()[source].fill_(weight);
      chosen.emplace_back(weight);
      note("The weight of tag source {}, chosen on validation: {}", source + 1, weight);
    }
    return chosen;
  }

  RowResult result_on(const W2vvRetriever& model, Split split, JsonObject details = {}) const {
    const auto& samples = context_.dataset[split];
    const auto result_of = [&](const ScoreMatrix& t2v, const ScoreMatrix& v2t) {
      RowResult result =
          retrieval_result(t2v, v2t, samples, recipe_.metrics, context_.examples, std::move(details));
      result.metrics[w2vv_metric] = mean_inverted_rank(v2t, caption_owners(samples));
      return result;
    };
    if (recipe_.fusion != Fusion::ranks) {
      const ScoreMatrix scores = score_samples(model, samples, context_.cache);
      return result_of(scores, scores);
    }
    std::vector<ScoreMatrix> scores;
    W2vvRetriever single = model;
    for (const auto& member : model.members) {
      single.members = {{member.network, member.source}};
      scores.push_back(score_samples(single, samples, context_.cache));
    }
    return result_of(fuse_ranks(scores, Direction::text_to_video),
                     fuse_ranks(scores, Direction::video_to_text));
  }

  const W2vvRecipe& recipe_;
  const RowContext& context_;
  PooledInputs inputs_;
  W2vvOptions options_;
  W2vvExtras extras_;
};

}  // namespace detail

VTX_INLINE Row w2vv_row(std::string name, const W2vvRecipe& recipe) {
  JsonObject settings = to_json(recipe.options).as_object();
  const detail::W2vvExtras extras;
  if (recipe.audio_words > 0)
    settings.insert({{"audio_words", recipe.audio_words}, {"audio_weight", extras.audio_weight}});
  if (recipe.fusion == Fusion::scores) settings["first_weight"] = extras.first_weight;
  Row row = recipe.inputs.row(std::move(name), std::move(settings));
  row.check = [recipe](const RowContext& context, Problems& problems) {
    detail::W2vvRun(recipe, context).check(problems);
  };
  row.run = [recipe](const RowContext& context) { return detail::W2vvRun(recipe, context).run(); };
  return row;
}

}  // namespace vtx
