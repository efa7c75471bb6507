#include <algorithm>
#include <map>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/io/lines.hpp>
#include <vtx/text/added_tokens.hpp>
#include <vtx/text/clip_bpe.hpp>
#include <vtx/text/tokenizer_files.hpp>

namespace vtx::detail {

VTX_INLINE TokenizerFiles::TokenizerFiles(Repository repository)
    : repository_(std::move(repository)),
      // A vocabulary is hundreds of thousands of small values, which an arena makes and frees fastest.
      definition_(boost::json::make_shared_resource<boost::json::monotonic_resource>()) {
  auto whole = json_of("tokenizer.json", definition_.storage());
  const auto wordpieces = whole ? std::nullopt : text_of("vocab.txt");
  auto bpe_pieces = whole || wordpieces ? std::nullopt : json_of("vocab.json", definition_.storage());
  if (names_.empty()) {
    throw Error(
        "found no tokenizer.json, vocab.txt or vocab.json for {}; if it has another kind of tokeniser file, "
        "Python's "
        "AutoTokenizer.from_pretrained(model).save_pretrained(folder) writes a tokenizer.json",
        repository_.name());
  }
  config_ = json_of("tokenizer_config.json").value_or(JsonObject());
  try {
    if (!config_.is_object()) throw Error("tokenizer_config.json is not a JSON object");
    if (const Json* side = find_member(config_, "truncation_side"); side != nullptr && *side != "right") {
      throw_unsupported_step("truncation_side", *side);
    }
    if (whole) {
      definition_ = *std::move(whole);
    } else if (wordpieces) {
      define_wordpiece(*wordpieces);
    } else {
      define_clip_bpe(*std::move(bpe_pieces));
    }
    apply_bert_settings();
  } catch (const std::runtime_error& failure) {
    throw Error("cannot use {} of {}: {}", names_.front(), repository_.name(), failure.what());
  }
}

VTX_INLINE std::string TokenizerFiles::identity() const { return fingerprint(fingerprints_); }

VTX_INLINE std::optional<std::string> TokenizerFiles::text_of(const std::string& name) {
  const auto path = repository_.find(name);
  if (!path) return std::nullopt;
  std::string text = read_text(*path);
  names_.push_back(name);
  fingerprints_ += name + fingerprint(text);
  return text;
}

VTX_INLINE std::optional<Json> TokenizerFiles::json_of(const std::string& name,
                                                       boost::json::storage_ptr storage) {
  const auto text = text_of(name);
  if (!text) return std::nullopt;
  return parse_json(*text, repository_.file(name).string(), std::move(storage));
}

/// Whether the configured Python class, if there is one, is of these families.
VTX_INLINE bool TokenizerFiles::has_class(std::initializer_list<std::string_view> families) const {
  const auto name = member_or<std::string>(config_, "tokenizer_class", "");
  return name.empty() || std::ranges::contains(families, name.substr(0, name.find("Tokenizer")));
}

/// Returns [text, id].
VTX_INLINE Json TokenizerFiles::add_special_token(const Json& config, std::string_view role,
                                                  std::string_view usual) {
  const Json entry = member_or(config, role, Json(usual));
  AddedToken token = entry.is_object() ? from_json<AddedToken>(entry, role)
                                       : AddedToken{.content = from_json<std::string>(entry, role)};
  token.id = member_or(child(child(definition_, "model"), "vocab"), token.content, no_piece);
  token.special = true;
  if (token.id == no_piece) throw Error("the vocabulary lacks the {} '{}'", role, token.content);
  definition_.at("added_tokens").as_array().push_back(to_json(token));
  return JsonArray{token.content, token.id};
}

VTX_INLINE void TokenizerFiles::add_listed_tokens() {
  JsonArray& added = definition_.at("added_tokens").as_array();
  if (const Json* listed = find_member(config_, "added_tokens_decoder")) {
    for (auto [id, token] : from_json<std::map<std::string, JsonObject>>(*listed, "added_tokens_decoder")) {
      token["id"] = parse_json(id, "added_tokens_decoder");
      added.push_back(token);
    }
  } else if (const auto ids = json_of("added_tokens.json")) {
    for (const auto& [text, id] : from_json<std::map<std::string, std::int32_t>>(*ids, "added_tokens.json")) {
      added.push_back(to_json(AddedToken{.id = id, .content = text, .normalized = true}));
    }
  }
}

VTX_INLINE void TokenizerFiles::define_wordpiece(std::string_view vocabulary) {
  if (!has_class({"Bert", "DistilBert"})) throw_unsupported_step("class", child(config_, "tokenizer_class"));
  definition_ = parse_json(R"({"added_tokens": [], "normalizer": {"type": "BertNormalizer"},
      "pre_tokenizer": {"type": "BertPreTokenizer"}, "model": {"type": "WordPiece", "vocab": {}}})",
                           "a template");
  JsonObject& ids = definition_.at("model").at("vocab").as_object();
  for (std::int64_t id = 0; !vocabulary.empty(); ++id) {
    const std::string_view line = take_line(vocabulary);
    ids[line.substr(0, line.find_last_not_of(" \t") + 1)] = id;
  }

  const Json roles = json_of("special_tokens_map.json").value_or(config_);
  const Json unknown = add_special_token(roles, "unk_token", "[UNK]");
  const Json start = add_special_token(roles, "cls_token", "[CLS]"),
             end = add_special_token(roles, "sep_token", "[SEP]");
  add_special_token(roles, "pad_token", "[PAD]");
  add_special_token(roles, "mask_token", "[MASK]");
  add_listed_tokens();
  definition_.set_at_pointer("/model/unk_token", unknown.at(0));
  definition_.as_object()["post_processor"] =
      JsonObject{{"type", "BertProcessing"}, {"cls", start}, {"sep", end}};
}

VTX_INLINE void TokenizerFiles::define_clip_bpe(Json vocabulary) {
  if (!has_class({"CLIP"})) throw_unsupported_step("class", child(config_, "tokenizer_class"));
  if (find_member(vocabulary, "a</w>") == nullptr) throw_unsupported_step("model", "byte-level BPE");
  const auto merge_lines = text_of("merges.txt");
  if (!merge_lines) throw Error("merges.txt is missing");
  definition_ = parse_json(std::format(R"({{"added_tokens": [], "normalizer": {}, "pre_tokenizer": {},
      "model": {{"type": "BPE", "end_of_word_suffix": "</w>", "merges": []}}}})",
                                       clip_normalizer, clip_pre_tokenizer),
                           "a template");
  definition_.set_at_pointer("/pre_tokenizer/pretokenizers/0/pattern/Regex",
                             std::format("{}{}", clip_literal_regex, clip_word_regex));
  definition_.at("model").as_object()["vocab"] = std::move(vocabulary);
  JsonArray& merges = definition_.at("model").at("merges").as_array();
  for (std::string_view rest = *merge_lines; !rest.empty();) {
    const std::string_view line = trim_blanks(take_line(rest));
    if (!line.empty() && !line.starts_with("#version")) merges.emplace_back(line);
  }

  const Json roles = json_of("special_tokens_map.json").value_or(config_);
  add_special_token(roles, "pad_token", "<|endoftext|>");
  const Json unknown = add_special_token(roles, "unk_token", "<|endoftext|>");
  const Json start = add_special_token(roles, "bos_token", "<|startoftext|>");
  const Json end = add_special_token(roles, "eos_token", "<|endoftext|>");
  add_listed_tokens();
  definition_.set_at_pointer("/model/unk_token", unknown.at(0));
  definition_.as_object()["post_processor"] =
      JsonObject{{"type", "RobertaProcessing"}, {"cls", start}, {"sep", end}};
}

/// Transformers' BERT classes take these from tokenizer_config.json, or their defaults, whatever
/// tokenizer.json says.
VTX_INLINE void TokenizerFiles::apply_bert_settings() {
  if (subword_model_type(definition_) != "WordPiece" || !has_class({"Bert", "DistilBert"})) return;
  require_step(definition_, "normalizer", R"({"type": "BertNormalizer"})");
  JsonObject& normalizer = definition_.at("normalizer").as_object();
  normalizer["lowercase"] = member_or(config_, "do_lower_case", true);
  normalizer["handle_chinese_chars"] = member_or(config_, "tokenize_chinese_chars", true);
  normalizer["strip_accents"] = member_or(config_, "strip_accents", Json());
}

}  // namespace vtx::detail
