#include <algorithm>
#include <span>

#include <vtx/encoders/class_prompts.hpp>
#include <vtx/train/fit_aligned.hpp>

namespace vtx {
namespace detail {

// From all the `columns` to the first Σ widths of them, scaled so that each tower has a total variance of 1
// in `examples`.
VTX_INLINE AffineMap balance_towers(const at::Tensor& examples, at::IntArrayRef widths,
                                    std::int64_t columns) {
  std::vector<at::Tensor> scales;
  for (const at::Tensor& tower : examples.split_with_sizes(widths, 1))
    scales.push_back((tower.var({0}, at::Scalar(0)).sum() + 1e-12).rsqrt().expand({tower.size(1)}));
  const at::Tensor scale = at::cat(scales);
  return {at::eye(columns, scale.size(0)) * scale, at::zeros_like(scale)};
}

// Multilingual distillation (Reimers and Gurevych 2020) for a student that is the frozen towers plus a linear
// correction, with an embedding for each common token: a translation is mapped onto its source, and a source
// onto itself.
VTX_INLINE AffineMap distil(const AffineMap& reader, const TextFeatures& texts, const AlignedCorpus& corpus) {
  const at::Tensor pairs = (corpus.sources >= 0).nonzero().squeeze(1);
  if (pairs.numel() == 0) return reader;
  const at::Tensor scale = reader.weight.diagonal(), vectors = texts.vectors * scale;
  const TextFeatures students = TextFeatures{vectors, texts.bags}.select(pairs);
  const at::Tensor teachers = vectors.index_select(0, corpus.sources.index_select(0, pairs));
  const AffineMap correction =
      regress(students, teachers - students.vectors, corpus.weights.index_select(0, pairs), /*ridge=*/2);
  correction.weight.slice(0, 0, scale.size(0)).mul_(scale.unsqueeze(1));
  return {reader.weight + correction.weight, correction.bias};
}

// Each token learns a vector in the aligned space, from the clips whose captions have it.
VTX_INLINE AffineMap match_words(const TextFeatures& captions, const at::Tensor& targets,
                                 const at::Tensor& weights) {
  const AffineMap map =
      regress({captions.vectors.slice(1, 0, 0), captions.bags}, targets, weights, /*ridge=*/5);
  return {at::cat({at::zeros({captions.vectors.size(1), targets.size(1)}), map.weight}), map.bias};
}

// A clip is read as a text: the names of the classes, weighted by their probability in it. What this knows
// comes from the classifier's training and not from the clips at hand, so its errors are not the alignment's.
VTX_INLINE Evidence match_concepts(const AlignedRetriever& model, const at::Tensor& clips,
                                   const AffineMap& reader, const CaptionVectors& captions,
                                   const AlignedOptions& options, const TensorCache& cache) {
  const AffineMap white = reader.then(whitening(captions, /*ridge=*/5));
  const at::Tensor names = model.text_features(class_prompts(model.class_labels()), cache).through(white);
  const at::Tensor classes = names - names.mean(0);
  const at::Tensor axes =
      std::get<2>(at::linalg_svd(classes, /*full_matrices=*/false)).slice(0, 0, 2 * options.width).t();
  const at::Tensor weight = at::cat({at::zeros({model.visual.width(), axes.size(1)}), classes.mm(axes)});
  return {"concepts", options.concepts, white.then({axes, at::zeros({axes.size(1)})}),
          AffineMap::centring(clips.mean(0), weight)};
}

}  // namespace detail

VTX_INLINE void fit_aligned(AlignedRetriever& model, const at::Tensor& clips, const AlignedCorpus& corpus,
                            const AlignedOptions& options, const TensorCache& cache) {
  const at::NoGradGuard no_gradients;
  const at::Tensor has_clip = corpus.owners >= 0;
  const Ragged tokens = model.bag_tokens(corpus.sentences);
  // A clip's captions are one document, and so is each sentence without a clip.
  model.bag = TokenBag::fit(tokens, at::where(has_clip, corpus.owners, -1 - at::arange(tokens.size())),
                            options.distil || options.words > 0 ? options.tokens : 0);
  const TextFeatures texts{corpus.vectors, model.bag(tokens)};

  AffineMap reader = detail::balance_towers(corpus.vectors.slice(0, 0, corpus.own_captions),
                                            model.text.widths(), model.text.width() + model.bag.size());
  if (options.distil) reader = detail::distil(reader, texts, corpus);

  const at::Tensor rows = options.bilingual ? has_clip.nonzero().squeeze(1) : at::arange(corpus.own_captions);
  const TextFeatures captioned = texts.select(rows);
  const CaptionVectors captions{captioned.through(reader), corpus.owners.index_select(0, rows),
                                corpus.weights.index_select(0, rows)};
  const AffineMap viewer =
      detail::balance_towers(clips.slice(1, 0, model.visual.width()), model.visual.widths(), clips.size(1));
  const Alignment alignment =
      align(viewer(clips), captions,
            {.width = options.width, .clip_ridge = options.clip_ridge, .text_ridge = options.text_ridge});

  const AffineMap clip_map = viewer.then(alignment.clips);
  model.evidence = {{"alignment", 1, reader.then(alignment.texts), clip_map}};
  if (options.words > 0 && model.bag.size() > 0) {
    const at::Tensor targets = unit_length(clip_map(clips)).index_select(0, captions.owners);
    model.evidence.push_back(
        {"words", options.words, detail::match_words(captioned, targets, captions.weights), clip_map});
  }
  if (options.concepts > 0 && !model.class_labels().empty())
    model.evidence.push_back(detail::match_concepts(model, clips, reader, captions, options, cache));
  for (const Evidence& further : std::span(model.evidence).subspan(1))
    model.evidence.front().weight -= further.weight;

  model.beta = options.beta;
  if (options.beta == 0) return;
  const std::int64_t bank_size = std::min<std::int64_t>(corpus.own_captions, 4096);
  model.bank = model.query_vectors(
      texts.select(at::div(at::arange(bank_size) * corpus.own_captions, bank_size, "floor")));
}

}  // namespace vtx
