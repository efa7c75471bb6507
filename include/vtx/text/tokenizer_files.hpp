#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/json.hpp>
#include <vtx/io/hub.hpp>

namespace vtx::detail {

/// A repository's tokeniser files, brought into the one form of tokenizer.json as Transformers does it.
class TokenizerFiles {
 public:
  explicit TokenizerFiles(Repository repository);

  const Json& definition() const { return definition_; }
  /// The file with the vocabulary comes first.
  const std::vector<std::string>& names() const { return names_; }
  std::string identity() const;

 private:
  std::optional<std::string> text_of(const std::string& name);
  std::optional<Json> json_of(const std::string& name, boost::json::storage_ptr storage = {});
  bool has_class(std::initializer_list<std::string_view> families) const;
  Json add_special_token(const Json& config, std::string_view role, std::string_view usual);
  void add_listed_tokens();
  void define_wordpiece(std::string_view vocabulary);
  void define_clip_bpe(Json vocabulary);
  void apply_bert_settings();

  Repository repository_;
  std::vector<std::string> names_;
  std::string fingerprints_;
  Json definition_, config_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/tokenizer_files.ipp>
#endif
