#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <xtensor/containers/xtensor.hpp>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

inline constexpr std::size_t max_word_vector_width = 16'384;

/// One vector for each of a list of words. Spellings are compared exactly.
class WordVectors {
 public:
  /// `matrix` is [words, width]. A repeated word keeps its first vector.
  WordVectors(std::vector<std::string> words, xt::xtensor<float, 2> matrix);

  const std::vector<std::string>& words() const { return words_; }
  const xt::xtensor<float, 2>& matrix() const { return matrix_; }
  std::size_t width() const { return matrix_.shape(1); }

  /// Empty for an unknown word.
  std::span<const float> find(std::string_view word) const;

 private:
  std::vector<std::string> words_;
  xt::xtensor<float, 2> matrix_;
  std::map<std::string, std::size_t, std::less<>> rows_;
};

/// Reads `.vec` and GloVe text, word2vec's binary format or a fastText `.bin` model, known by content.
WordVectors read_word_vectors(const Path& path);

/// Only the `wanted` words, so that the memory allocated follows the vocabulary and not the file. Words that
/// the file lacks are left out, unless it is a fastText model, which composes them from their subwords.
WordVectors read_word_vectors(const Path& path, std::span<const std::string> wanted);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/text/impl/word_vectors.ipp>
#endif
