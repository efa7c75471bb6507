#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/text/added_tokens.hpp>
#include <vtx/text/clip_bpe.hpp>
#include <vtx/text/tokenizer.hpp>
#include <vtx/text/tokenizer_files.hpp>
#include <vtx/text/unigram.hpp>
#include <vtx/text/wordpiece.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::unique_ptr<SubwordModel> make_subword_model(const Json& definition) {
  const std::string type = subword_model_type(definition);
  if (type == "BPE" && member_or<std::string>(child(definition, "model"), "end_of_word_suffix", "").empty())
    return std::make_unique<ByteLevelBpe>(definition);
  if (type == "BPE") return std::make_unique<ClipBpe>(definition);
  if (type == "WordPiece") return std::make_unique<WordPiece>(definition);
  if (type == "Unigram") return std::make_unique<Unigram>(definition);
  throw_unsupported_step("model", Json(type));
}

VTX_INLINE std::pair<std::int32_t, std::int32_t> start_and_end_ids(const Json& definition) {
  const Json& step = child(definition, "post_processor");
  const auto type = member<std::string>(step, "type");
  if (type == "RobertaProcessing" || type == "BertProcessing") {
    using Token = std::pair<std::string, std::int32_t>;
    return {member<Token>(step, "cls").second, member<Token>(step, "sep").second};
  }
  require_step(definition, "post_processor", R"({"type": "TemplateProcessing",
      "single": [{"Sequence": null}, {"SpecialToken": null}, {"Sequence": null}]})");
  const auto id_at = [&](std::size_t place) {
    const auto name = member<std::string>(child(child(step, "single").at(place), "SpecialToken"), "id");
    return member<std::array<std::int32_t, 1>>(child(child(step, "special_tokens"), name), "ids")[0];
  };
  return {id_at(0), id_at(2)};
}

}  // namespace detail

struct Tokenizer::State {
  std::vector<std::string> files;
  std::string identity;
  std::unique_ptr<detail::SubwordModel> model;
  std::int32_t start_id = 0, end_id = 0;
  std::size_t size;
  std::map<std::int32_t, detail::AddedToken> added;
  detail::AddedTokens in_raw_text, in_normalized_text;

  explicit State(const detail::TokenizerFiles& source)
      : files(source.names()),
        identity(source.identity()),
        model(detail::make_subword_model(source.definition())),
        size(model->pieces().size()) {
    for (const Json& entry : member_or(source.definition(), "added_tokens", JsonArray())) {
      auto token = from_json<detail::AddedToken>(entry, "an added token");
      if (token.single_word || token.id < 0) detail::throw_unsupported_step("added token", entry);
      added[token.id] = token;
      size = std::max(size, static_cast<std::size_t>(token.id) + 1);
      if (token.normalized) token.content = model->normalize(token.content);
      (token.normalized ? in_normalized_text : in_raw_text).add(token);
    }
    std::tie(start_id, end_id) = detail::start_and_end_ids(source.definition());
    check_id(start_id);
    check_id(end_id);
  }

  void check_id(std::int32_t id) const {
    if (id < 0 || std::cmp_greater_equal(id, size)) throw Error("id {} is not among the {} tokens", id, size);
  }
};

VTX_INLINE Tokenizer Tokenizer::load(const Repository& repository) {
  const detail::TokenizerFiles source(repository);
  try {
    return Tokenizer(std::make_shared<const State>(source));
  } catch (const std::runtime_error& failure) {
    throw Error("cannot use {} of {}: {}", source.names().front(), repository.name(), failure.what());
  }
}

VTX_INLINE std::vector<std::int32_t> Tokenizer::encode(std::string_view text, int max_tokens) const {
  if (max_tokens < 2) throw Error("a limit of {} leaves no room for the start and end tokens", max_tokens);
  const State& state = *state_;
  std::vector<std::int32_t> ids;
  ids.reserve(std::min<std::size_t>(text.size() / 2 + 2, max_tokens));
  ids.push_back(state.start_id);
  state.in_raw_text.split(text, ids, [&](std::string_view raw) {
    state.in_normalized_text.split(state.model->normalize(raw), ids,
                                   [&](std::string_view plain) { state.model->append_ids(plain, ids); });
  });
  ids.resize(std::min<std::size_t>(ids.size(), max_tokens - 1));
  ids.push_back(state.end_id);
  return ids;
}

VTX_INLINE std::string Tokenizer::decode(std::span<const std::int32_t> ids) const {
  std::vector<std::string_view> pieces;
  for (const std::int32_t id : ids) {
    state_->check_id(id);
    if (const auto added = state_->added.find(id); added == state_->added.end()) {
      pieces.push_back(state_->model->pieces().text(id));
    } else if (!added->second.special) {
      pieces.push_back(added->second.content);
    }
  }
  return state_->model->join(pieces);
}

VTX_INLINE std::size_t Tokenizer::size() const { return state_->size; }

VTX_INLINE std::optional<std::int32_t> Tokenizer::unknown_id() const {
  // CLIP's files name the end token for this, although they never need it.
  const std::int32_t id = state_->model->unknown_id();
  return id == state_->end_id || id == detail::no_piece ? std::nullopt : std::optional(id);
}

VTX_INLINE std::vector<std::string> Tokenizer::files() const { return state_->files; }

VTX_INLINE std::string Tokenizer::identity() const { return state_->identity; }

}  // namespace vtx
