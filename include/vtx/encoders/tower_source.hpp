#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <vtx/core/json.hpp>
#include <vtx/core/random.hpp>
#include <vtx/io/hub.hpp>
#include <vtx/nn/weights.hpp>
#include <vtx/text/tokenizer.hpp>

namespace vtx {

/// A checkpoint being opened. It remembers the files that were read, which are all that the tower needs.
class TowerSource {
 public:
  /// Implicit, since a repository is the usual source.
  TowerSource(Repository repository);

  /// The architecture alone, with weights drawn from `random`: no weight file is read. A text tower takes its
  /// tokeniser from `vocabulary`, if that is given, and has one embedding for each of its tokens.
  static TowerSource untrained(Repository architecture, Random random,
                               std::optional<Repository> vocabulary = {});

  const Repository& repository() const { return repository_; }
  bool is_untrained() const { return random_.has_value(); }
  const Json& config() const { return config_; }
  std::string model_type() const { return member_or<std::string>(config_, "model_type", ""); }
  /// Null if there is no such file.
  Json optional_json(const std::string& name);
  std::unique_ptr<Weights> weights(const std::string& subfolder = "");
  Tokenizer tokenizer();

  const std::vector<std::string>& files() const { return files_; }
  /// Where one of `files` is.
  Path file(const std::string& name) const;

 private:
  Repository repository_, vocabulary_;
  std::optional<Random> random_;
  Json config_;
  std::vector<std::string> files_, vocabulary_files_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/tower_source.ipp>
#endif
