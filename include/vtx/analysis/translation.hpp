#pragma once

#include <concepts>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <vtx/core/config.hpp>
#include <vtx/core/progress.hpp>
#include <vtx/data/captions.hpp>
#include <vtx/io/files.hpp>

namespace vtx {

/// Translates texts of one line each, a batch at a time.
///
/// - `identity` holds all that decides the translations, and no secret.
/// - `batch_size` says how many of the first pending texts, at least one, go into the next batch.
/// - `translate` returns one translation for each text of a batch, in order, or throws.
template <class T>
concept Translator = requires(const T translator, std::span<const std::string> texts) {
  { translator.identity() } -> std::same_as<std::string>;
  { translator.batch_size(texts) } -> std::same_as<std::size_t>;
  { translator.translate(texts) } -> std::same_as<std::vector<std::string>>;
};

/// What one translator has returned so far. Each batch is a file, written whole and synced, so that a crash
/// loses only the batch under way. A second process waits for the first and then uses its work.
class TranslationMemory {
 public:
  TranslationMemory(const Path& folder, const std::string& translator_identity);

  /// The distinct texts that have no translation yet, in order.
  std::vector<std::string> pending(std::span<const Caption> captions) const;

  /// Throws, keeping nothing, if the counts differ: there is then no telling which line is whose.
  void add(std::span<const std::string> texts, std::span<const std::string> translations);

  /// The captions with their texts replaced. None may be pending.
  std::vector<Caption> apply(std::span<const Caption> captions) const;

 private:
  Path folder_;
  FileLock lock_;
  std::map<std::string, std::string> translations_;
};

/// One translated caption for each caption. Only what `memory` lacks is sent, and each text once.
template <Translator T>
std::vector<Caption> translate_captions(std::span<const Caption> captions, const T& translator,
                                        TranslationMemory& memory) {
  const std::vector<std::string> pending = memory.pending(captions);
  Progress progress("Translating", std::ssize(pending), "captions");
  for (std::span rest = pending; !rest.empty();) {
    const auto batch = rest.first(translator.batch_size(rest));
    memory.add(batch, translator.translate(batch));
    rest = rest.subspan(batch.size());
    progress.advance(std::ssize(batch));
  }
  return memory.apply(captions);
}

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/analysis/impl/translation.ipp>
#endif
