#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <vtx/core/json.hpp>
#include <vtx/nn/transformer.hpp>

// How Transformers describes each family of checkpoints.
namespace vtx::families {

BlockNames vit_names();
BlockNames dinov2_names();
BlockNames bert_names();
BlockNames distilbert_names();
BlockNames clip_names(const std::string& prefix);

/// A size from config.json, refused unless it is from 1 to `limit`.
std::int64_t read_size(const Json& config, std::string_view key, std::int64_t fallback,
                       std::int64_t limit = 1 << 15);

/// The rows of the token table, refused if the tokeniser has more `tokens`.
std::int64_t read_vocabulary_size(const Json& config, std::int64_t fallback, std::int64_t tokens);

/// Transformers leaves out what equals the family's `defaults`.
TransformerConfig read_transformer(const Json& config, TransformerConfig defaults);

/// CLIP's "vision" or "text" half of a config that may describe both.
Json clip_half(const Json& config, std::string_view half);

}  // namespace vtx::families

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/encoders/impl/families.ipp>
#endif
