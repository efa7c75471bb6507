#pragma once

#include <cstdint>
#include <vector>

#include <ATen/core/Tensor.h>

#include <vtx/core/config.hpp>

namespace vtx::kernels {

/// Sequences of one length, whose tokens may each stand for several patches.
struct SizedTokens {
  at::Tensor values;  ///< fp32 [count, length, width]
  at::Tensor sizes;   ///< fp32 [count, length]
};

/// Shortens each sequence by `removed` tokens, with the bipartite soft matching of Bolya et al. (2023). Each
/// even token finds the odd one whose key, averaged over the heads, has the highest cosine with its own. The
/// best matched are averaged into their partners, weighted by size. Token 0, the class token, is never
/// merged, so at most (length − 1) / 2 can go. Unlike in the paper's code, tokens keep their order.
///
/// `keys` is fp32 or bf16 [count, length, heads, head size].
SizedTokens merge_tokens(const SizedTokens& tokens, const at::Tensor& keys, std::int64_t removed);

/// How many of an image's `tokens` each of `blocks` merges away. Those from `first` to the last but one take
/// equal shares, and leave about 22% of the tokens. Images of 64 patches or fewer have none to spare, and get
/// an empty schedule.
std::vector<std::int64_t> merge_schedule(std::int64_t tokens, std::int64_t blocks, std::int64_t first);

namespace plain {
SizedTokens merge_tokens(const SizedTokens& tokens, const at::Tensor& keys, std::int64_t removed);
}  // namespace plain

}  // namespace vtx::kernels

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/kernels/impl/token_merging.ipp>
#endif
